import { normalizeLaneName } from './lanes.ts';

/** Each agent product's default lane, which people name before it has joined. */
export const PRODUCT_LANES = ['claude', 'codex', 'copilot', 'cursor', 'gemini'];

const LIST_SEPARATOR = /\s+and\s+|[,;&+\n]/i;

/**
 * The lanes that `typed` names. A space is part of a name, as in "Code Reviewer", unless every word is a lane or a
 * product, as in "codex claude". The name of an existing lane is never split.
 */
export function splitReceivers(raw: string, laneExists: (name: string) => boolean): string[] {
  const isKnown = (name: string) => PRODUCT_LANES.includes(name) || laneExists(name);
  const splitNames = (text: string, separator: RegExp) =>
    text.split(separator, 100).filter(normalizeLaneName);
  const splitWords = (text: string) => {
    const words = splitNames(text, /[\s/]+/).map(normalizeLaneName);
    const unsplitName = normalizeLaneName(text);
    return words.length > 1 && !laneExists(unsplitName) && words.every(isKnown) ? words : [unsplitName];
  };
  const entries = splitNames(raw, LIST_SEPARATOR);
  const isList = entries.length > 1 && !laneExists(normalizeLaneName(raw));
  const names = (isList ? entries : [raw]).flatMap(splitWords);
  // "R&D" is one name.
  return isList && !raw.includes(',') && !names.some(isKnown) ? [normalizeLaneName(raw)] : names;
}
