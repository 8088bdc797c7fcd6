import { applyMasks, findCredentials } from '../../common/credentials.ts';
import { countNewlines } from '../../common/text.ts';
import type { FileContent, Side } from './types.ts';

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

/** Takes each line from the masked sides, because a hunk may lack the context that identifies a credential. */
function maskPatch(patch: string, beforeLines: string[], afterLines: string[]): string {
  let [beforeIndex, afterIndex] = [0, 0];
  const maskLine = (line: string): string => {
    const header = HUNK_HEADER.exec(line);
    if (header) {
      [beforeIndex, afterIndex] = [Number(header[1]) - 1, Number(header[2]) - 1];
      // Git follows the header with an earlier line, which it may cut in the middle of a credential.
      return header[0];
    }
    if (line.startsWith('-')) return `-${beforeLines[beforeIndex++] ?? ''}`;
    if (line.startsWith('+')) return `+${afterLines[afterIndex++] ?? ''}`;
    if (!line.startsWith(' ')) return line;
    beforeIndex++;
    return ` ${afterLines[afterIndex++] ?? ''}`;
  };
  return patch.split('\n').map(maskLine).join('\n');
}

/**
 * `content` as it may be stored, and the lines of its new side with a credential that the old side lacks. A merge reads
 * git's trees and never this, so it is unaffected.
 */
export function maskFileContent(content: FileContent): {
  content: FileContent;
  addedCredentialLines?: number[];
} {
  const [before, after] = [content.before?.text ?? '', content.after?.text ?? ''];
  const [beforeCredentials, afterCredentials] = [findCredentials(before), findCredentials(after)];
  if (beforeCredentials.length + afterCredentials.length === 0) return { content };

  const knownValues = new Set(beforeCredentials.map(({ start, end }) => before.slice(start, end)));
  const addedLines = new Set<number>();
  let [line, offset] = [1, 0];
  for (const { start, end } of afterCredentials) {
    line += countNewlines(after, offset, start);
    offset = start;
    if (!knownValues.has(after.slice(start, end))) addedLines.add(line);
  }
  const [maskedBefore, maskedAfter] = [
    applyMasks(before, beforeCredentials),
    applyMasks(after, afterCredentials),
  ];
  const replaceText = (side: Side | null, text: string) => (side?.text === undefined ? side : { text });
  return {
    content: {
      before: replaceText(content.before, maskedBefore),
      after: replaceText(content.after, maskedAfter),
      patch: maskPatch(content.patch, maskedBefore.split('\n'), maskedAfter.split('\n')),
    },
    addedCredentialLines: addedLines.size > 0 ? [...addedLines] : undefined,
  };
}
