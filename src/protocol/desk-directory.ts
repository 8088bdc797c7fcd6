import { join } from 'node:path';

export const DESK_DIRECTORY = '.handoff-desk';

export function getDeskDirectory(root: string): string {
  return join(root, DESK_DIRECTORY);
}

/** No git command cleans, stashes or checks out the common directory, so a repository's desk is stored there. */
export function getStorageDirectory(location: { root: string; commonDirectory?: string }): string {
  return location.commonDirectory
    ? join(location.commonDirectory, 'handoff-desk')
    : getDeskDirectory(location.root);
}
