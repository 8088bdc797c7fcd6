import type { DeskAddress } from '../client/address.ts';
import { getErrorMessage } from '../common/errors.ts';
import { isUnwritableError } from '../store/local/file-system.ts';
import type { Owner } from '../store/local/owners.ts';
import { containsDesk, needsRelocation, relocateDesk } from '../store/local/relocation.ts';
import { listSegments } from '../store/local/segments.ts';

export interface DeskDirectory {
  path: string;
  /** What the person should know of the moves that were made or failed. */
  notices: string[];
}

const countRecords = (directory: string): number => listSegments(directory).at(-1)?.first ?? 0;

/** Moves any desk that is stored in the worktree into git's common directory, and returns the directory to open. */
export async function prepareDeskDirectory(
  address: DeskAddress,
  self: Owner,
  mayReplace: (owner: Owner) => Promise<void>,
): Promise<DeskDirectory> {
  const destination = address.storageDirectory;
  const notices: string[] = [];
  // Release 0.1 gave some layouts two desks. The one with the longer history becomes the repository's.
  const sources = address.workspaceDeskDirectories.sort((a, b) => countRecords(b) - countRecords(a));
  for (const source of sources) {
    if (source === destination || !needsRelocation(source, destination)) continue;
    try {
      const directory = await relocateDesk(source, destination, self, mayReplace);
      if (directory === destination) continue;
      notices.push(
        `${source} held a second desk, which is now in ${directory}. To read or export it, copy that directory to .handoff-desk in an empty directory outside the repository.`,
      );
    } catch (error) {
      const notice = `The desk in ${source} could not be moved to ${destination}: ${getErrorMessage(error)}`;
      if (containsDesk(destination)) notices.push(notice);
      else if (isUnwritableError(error)) return { path: source, notices: [notice] };
      else throw error;
    }
  }
  return { path: destination, notices };
}
