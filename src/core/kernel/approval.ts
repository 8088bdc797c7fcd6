import { DeskError } from '../../protocol/errors.ts';

/** A decision applies only to the revision that the person saw. */
export function requireSeenRevision(
  id: string,
  latestRevision: number,
  seenRevision: number | undefined,
): void {
  if (seenRevision === undefined || seenRevision === latestRevision) return;
  throw new DeskError(
    'conflict',
    `${id} is now at revision ${latestRevision}, and you saw revision ${seenRevision}. Read it again, then decide.`,
  );
}

export function requirePending(id: string, status: string): void {
  if (status !== 'pending')
    throw new DeskError('conflict', `${id} is ${status} and does not wait for approval.`);
}
