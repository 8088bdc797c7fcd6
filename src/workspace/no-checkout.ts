import { posix, win32 } from 'node:path';
import { truncateToLine } from '../common/text.ts';
import { DeskError } from '../protocol/errors.ts';
import type { AnyCheckout } from './checkout.ts';
import { isReservedPath, type RepoPath } from './paths.ts';
import { normalizePathInput, parsePointer, removeMention } from './pointer.ts';

const NO_WORKTREE = '(no checkout)';

function normalizeRepositoryPath(raw: string): RepoPath {
  const path = posix.normalize(removeMention(normalizePathInput(raw), () => false)).replace(/(?<=.)\/$/, '');
  if (win32.parse(path).root || path.split('/')[0] === '..' || isReservedPath(path)) {
    throw new DeskError(
      'forbidden',
      `${truncateToLine(raw, 200)} is not a file of the project. Give a path from the top of the repository.`,
    );
  }
  return { worktree: NO_WORKTREE, path };
}

async function rejectCapture(): Promise<never> {
  throw new DeskError(
    'invalid',
    'A team server sees no worktree. Connect through "handoff-desk mcp" in a checkout.',
  );
}

/** The `Checkout` of a caller that has none: an agent on plain HTTP, or the server's own timers. */
export const NO_CHECKOUT: AnyCheckout = {
  place: async (directory = NO_WORKTREE) =>
    directory === NO_WORKTREE ? { worktree: NO_WORKTREE, isLinked: false } : undefined,
  identifyWorktrees: async () => [],
  resolve: async (_, rawPaths) => rawPaths.map(normalizeRepositoryPath),
  commit: async () => undefined,
  statuses: async () => [],
  unmergedCommits: async () => 0,
  readSettingsFile: async () => undefined,
  liveStates: async () => [],
  anchors: async (positions) => positions.map(() => null),
  locateAnchors: async (queries) => queries.map(() => null),
  snapshot: rejectCapture,
  changes: rejectCapture,
  pin: async (_, pointers) =>
    pointers.map(parsePointer).map((pointer) => {
      if ('url' in pointer) return { kind: 'url', target: pointer.url, bytes: 0 };
      throw new DeskError(
        'invalid',
        `A team server cannot read ${truncateToLine(pointer.path, 200)}. Link a URL, put the text in a note, or connect through "handoff-desk mcp" in a checkout.`,
      );
    }),
};
