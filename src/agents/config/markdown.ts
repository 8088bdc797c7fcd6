import { DeskError } from '../../protocol/errors.ts';
import { appendBlock, detectLineEnding, removeBlock, spliceText } from './text.ts';

const BEGIN = '<!-- handoff-desk:begin -->';
const END = '<!-- handoff-desk:end -->';

function findSection(text: string): { from: number; to: number } | undefined {
  const from = text.indexOf(BEGIN);
  if (from < 0) return undefined;
  const end = text.indexOf(END, from);
  if (end < 0) throw new DeskError('invalid', `it has ${BEGIN} with no ${END} after it. Mend it`);
  return { from, to: end + END.length };
}

export function addMarkdownSection(text: string, section: string): string {
  const block = `${BEGIN}\n${section}\n${END}`;
  const range = findSection(text);
  return range
    ? spliceText(text, range.from, range.to, block.replaceAll('\n', detectLineEnding(text)))
    : appendBlock(text, block);
}

export function removeMarkdownSection(text: string): string {
  const range = findSection(text);
  return range ? removeBlock(text, range.from, range.to) : text;
}
