import { DeskError } from '../../protocol/errors.ts';
import { isId, parseId } from '../../protocol/ids.ts';
import { captureWork } from '../changes/capture.ts';
import { findAttachedChanges, createChangesDraft, findReturnedChanges } from '../changes/repository.ts';
import type { Changes, ChangesDraft } from '../changes/repository.ts';
import { findCurrentHandoff, requireHandoff, requireVisibleHandoff } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import type { PrepareContext } from '../kernel/operation.ts';
import { resolveLaneName, findLane } from '../lanes/repository.ts';
import { requireVisibleChanges } from '../reviews/diff.ts';

function copyChanges(changes: Changes): ChangesDraft {
  return {
    ...changes,
    is_continuation: 0,
    origin: changes.return_number === null ? changes.origin : changes.handoff,
  };
}

/** What it returned, or has changed so far. A handoff that changed nothing passes on what it was sent. */
async function prepareHandoffChanges(desk: PrepareContext, handoff: Handoff): Promise<ChangesDraft> {
  requireVisibleHandoff(desk, handoff);
  const inProgress = handoff.status === 'active' ? await captureWork(desk, handoff, undefined) : undefined;
  const [returned, attached] = await desk.readUnsynced((db) => [
    findReturnedChanges(db, handoff.id),
    findAttachedChanges(db, handoff.id),
  ]);
  const own = inProgress ? { ...inProgress, origin: handoff.id } : returned && copyChanges(returned);
  const draft = attached && !own?.files && !own?.problem ? copyChanges(attached) : own;
  if (draft) return draft;
  throw new DeskError(
    'conflict',
    `H-${handoff.id} is ${handoff.status} and has no changes yet. Name a returned handoff, or a git base such as main.`,
  );
}

/** What a `changes` argument names: a handoff's work, an earlier capture, or the sender's worktree against a base. */
async function prepareNamedAttachment(desk: PrepareContext, input: string): Promise<ChangesDraft> {
  // Without its hyphen, `d4` could be a branch or the start of a commit.
  const id = /^d\d+$/i.test(input) ? undefined : parseId(input);
  if (isId('H', id))
    return prepareHandoffChanges(desk, await desk.readUnsynced((db) => requireHandoff(db, id)));
  if (isId('D', id)) return copyChanges(await requireVisibleChanges(desk, id));
  const base = input.replace(/\.{2,3}(?:HEAD)?$/, '');
  return createChangesDraft(desk, desk.lane, await desk.checkout.changes(desk.location.worktree, base));
}

/** A lane's current work, or else what its worktree has that the main one has not committed. */
async function prepareLaneAttachment(desk: PrepareContext, input: string): Promise<ChangesDraft> {
  const name = await desk.readUnsynced((db) => resolveLaneName(db, input));
  const [lane, work] = await desk.readUnsynced(
    (db) => [findLane(db, name), findCurrentHandoff(db, name)] as const,
  );
  if (!lane) throw new DeskError('not_found', `There is no lane ${name}. Find it with list kind=lanes.`);
  if (work) return prepareHandoffChanges(desk, work);
  const main = await desk.checkout.place();
  const base = (main && (await desk.checkout.commit(main.worktree))) ?? 'HEAD';
  return createChangesDraft(desk, name, await desk.checkout.changes(lane.worktree, base));
}

export function prepareAttachment(desk: PrepareContext, input: { changes?: string; changes_of?: string }) {
  if (input.changes_of) return prepareLaneAttachment(desk, input.changes_of);
  return input.changes === undefined ? undefined : prepareNamedAttachment(desk, input.changes);
}
