// Two machines can have a checkout at the same path, as dev containers do. So a team desk stores a worktree as
// `alice@3f2a9c01:/srv/shop`, and each client strips its own prefix: its paths are plain, and no other's are.

const MACHINE_PREFIX_PATTERN = /^[a-z\d-]+@[\da-f]{8}:/;

export const isRemoteWorktree = (worktree: string): boolean => MACHINE_PREFIX_PATTERN.test(worktree);

/** JSON for the server, with this machine's prefix on each of its worktrees. */
export function stringifyWithMachinePrefix(prefix: string, value: unknown): string {
  return JSON.stringify(value, (key, item: unknown) =>
    key === 'worktree' && typeof item === 'string' && !isRemoteWorktree(item) ? prefix + item : item,
  );
}

export function stripMachinePrefix(prefix: string, text: string): string {
  return text.replaceAll(prefix, '');
}
