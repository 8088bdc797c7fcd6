import { MASK_PREFIX } from './text.ts';

/** The text of a line and of its neighbours, by which the line can be found after the file changes. */
export interface Anchor {
  text: string;
  before: string[];
  after: string[];
}

const NEIGHBOUR_COUNT = 2;
const MAX_COMPARED_LENGTH = 200;
/** A shorter line, such as a lone brace, matches only together with a neighbour. */
const MIN_DISTINCTIVE_LENGTH = 8;

const normalizeLine = (line: string) => line.trim().slice(0, MAX_COMPARED_LENGTH);

/** A stored line whose credential was masked is compared up to the mask. */
function matchesStoredLine(line: string, stored: string): boolean {
  const maskIndex = stored.indexOf(MASK_PREFIX);
  return maskIndex < 0
    ? normalizeLine(line) === stored
    : normalizeLine(line).startsWith(stored.slice(0, maskIndex));
}

export function createAnchor(lines: string[], line: number): Anchor | undefined {
  const text = lines[line - 1];
  if (text === undefined) return undefined;
  const before = lines.slice(Math.max(0, line - 1 - NEIGHBOUR_COUNT), line - 1).reverse();
  return {
    text: normalizeLine(text),
    before: before.map(normalizeLine),
    after: lines.slice(line, line + NEIGHBOUR_COUNT).map(normalizeLine),
  };
}

/** Where the anchored line is now: the copy with the most of its neighbours, then the nearest. Undefined when it is gone. */
export function findAnchoredLine(lines: string[], anchor: Anchor, originalLine: number): number | undefined {
  let best: { line: number; kept: number } | undefined;
  const matchesLineAt = (text: string, index: number) =>
    text !== '' && matchesStoredLine(lines[index] ?? '', text);
  lines.forEach((text, index) => {
    if (!matchesStoredLine(text, anchor.text)) return;
    const kept =
      anchor.before.filter((neighbour, offset) => matchesLineAt(neighbour, index - 1 - offset)).length +
      anchor.after.filter((neighbour, offset) => matchesLineAt(neighbour, index + 1 + offset)).length;
    const line = index + 1;
    if (kept === 0 && anchor.text.length < MIN_DISTINCTIVE_LENGTH && line !== originalLine) return;
    const isNearer = best && Math.abs(line - originalLine) < Math.abs(best.line - originalLine);
    if (!best || kept > best.kept || (kept === best.kept && isNearer)) best = { line, kept };
  });
  return best?.line;
}

/** Where a line that is gone used to be, judged by the nearest of its neighbours that is still there. */
export function findAnchorGap(
  lines: string[],
  { before, after }: Anchor,
  originalLine: number,
): number | undefined {
  const findNeighbourLine = (anchor: Anchor) =>
    anchor.text === '' ? undefined : findAnchoredLine(lines, anchor, originalLine);
  const above = findNeighbourLine({ text: before[0] ?? '', before: before.slice(1), after: [] });
  return above ? above + 1 : findNeighbourLine({ text: after[0] ?? '', before: [], after: after.slice(1) });
}

export interface LinePosition {
  /** Null where neither the line nor its neighbours are left. */
  line: number | null;
  /** The line itself was edited or deleted, and `line` is where it used to be. */
  isChanged: boolean;
}

export function locateAnchor(lines: string[], anchor: Anchor, reportedLine: number): LinePosition {
  // The usual case, which needs no pass over the file.
  if (JSON.stringify(createAnchor(lines, reportedLine)) === JSON.stringify(anchor))
    return { line: reportedLine, isChanged: false };
  const line = findAnchoredLine(lines, anchor, reportedLine);
  if (line !== undefined) return { line, isChanged: false };
  return { line: findAnchorGap(lines, anchor, reportedLine) ?? null, isChanged: true };
}
