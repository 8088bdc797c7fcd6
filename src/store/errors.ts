import { DeskError } from '../protocol/errors.ts';

export function isMovedError(error: unknown): boolean {
  return error instanceof DeskError && error.code === 'moved';
}

export function createNewerDeskError(): DeskError {
  return new DeskError('unavailable', 'This desk was written by a newer Handoff Desk. Update to open it.');
}

export function createNotSavedError(reason: string): DeskError {
  return new DeskError(
    'storage',
    `Nothing was saved: the desk could not be written (${reason}). Free some disk space or make the repository writable, then try again.`,
  );
}

export function createNotRestoredError(reason: string): DeskError {
  return new DeskError(
    'storage',
    `The desk folder was deleted and could not be written again (${reason}). The running host holds the only copy, with this call in it. Free some disk space or make the repository writable, then call list.`,
  );
}

export function createUnrecoverableError(directory: string): DeskError {
  return new DeskError(
    'unavailable',
    `The desk in ${directory} is damaged, and no earlier checkpoint can rebuild it. Its files are kept. Restore the folder from a backup, or move it away to start an empty desk.`,
  );
}
