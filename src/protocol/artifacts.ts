import { formatCount } from '../common/text.ts';

// Labels for the artifact kinds whose content is not stored.

const POINTER_NOTES: Record<string, string | undefined> = {
  binary: 'binary, not pinned',
  secret: 'may hold secrets, not pinned',
  folder: 'folder',
  url: 'link',
};

/** The token count, or the reason why the artifact's content is not stored. */
export const formatArtifactSize = (kind: string, tokens: number): string =>
  POINTER_NOTES[kind] ?? formatCount(tokens, 'token');

/** Such as `:10-20`, to follow a path. */
export function formatRangeSuffix(lines: { start: number; end: number } | null): string {
  return lines ? `:${lines.start}${lines.end > lines.start ? `-${lines.end}` : ''}` : '';
}
