import { formatId, isId, parseId, type TaskId } from '../../protocol/ids.ts';
import { DESK, normalizeLaneName, PERSON } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { findAttachedChanges, requireChanges, findReturnedChanges } from '../changes/repository.ts';
import type { Changes } from '../changes/repository.ts';
import {
  findCurrentHandoff,
  findHandoff,
  formatHandoffId,
  requireHandoff,
  requireVisibleHandoff,
} from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import type { PrepareContext } from '../kernel/operation.ts';
import { resolveLaneName, findLane } from '../lanes/repository.ts';
import { requireTask } from '../tasks/repository.ts';

/** What a review is about, which determines its findings' assignee and worktree. */
export interface ReviewSubject {
  label: string | null;
  handoff?: Handoff;
  task?: TaskId;
  author?: string;
  worktree: string;
  /** The code that was reviewed, which its author may have changed since. */
  changes?: Changes;
}

function getChangesSubject(db: Transaction, label: string, changes: Changes): ReviewSubject {
  const handoff = findHandoff(db, changes.origin ?? changes.handoff);
  const author = changes.lane === PERSON ? undefined : changes.lane;
  return { label, handoff, author, worktree: changes.worktree, changes };
}

function getHandoffSubject(db: Transaction, desk: PrepareContext, handoff: Handoff): ReviewSubject {
  if (handoff.sender === DESK && handoff.receiver === desk.lane) {
    // A step of a workflow has no sender whose work it could be: it is about the step before it.
    const before = findHandoff(db, handoff.parent);
    const work = before && before.receiver !== desk.lane ? getHandoffSubject(db, desk, before) : undefined;
    return { worktree: desk.location.worktree, handoff, ...work, label: formatHandoffId(handoff) };
  }
  const returned = handoff.receiver === desk.lane ? undefined : findReturnedChanges(db, handoff.id);
  const changes = returned?.files ? returned : (findAttachedChanges(db, handoff.id) ?? returned);
  if (changes) return getChangesSubject(db, formatHandoffId(handoff), changes);
  // A lane that was handed something to review looks at its sender's work. Anyone else looks at the receiver's.
  const author = handoff.receiver === desk.lane ? handoff.sender : handoff.receiver;
  const worktree = findLane(db, author)?.worktree ?? desk.location.worktree;
  return {
    label: formatHandoffId(handoff),
    handoff,
    author: author === PERSON ? undefined : author,
    worktree,
  };
}

/** A handoff, a task, a lane or free text. With none, the handoff that the reviewer is working on. */
export function resolveReviewSubject(
  db: Transaction,
  desk: PrepareContext,
  input: string | undefined,
): ReviewSubject {
  const id = input === undefined ? undefined : parseId(input);
  if (isId('H', id)) {
    const handoff = requireHandoff(db, id);
    requireVisibleHandoff(desk, handoff);
    return getHandoffSubject(db, desk, handoff);
  }
  if (isId('D', id)) {
    const changes = requireChanges(db, id);
    const handoff = requireHandoff(db, formatId('H', changes.handoff));
    requireVisibleHandoff(desk, handoff);
    return getChangesSubject(db, formatHandoffId(handoff), changes);
  }
  const lane = input === undefined ? undefined : findLane(db, resolveLaneName(db, normalizeLaneName(input)));
  if (lane) return { label: lane.name, author: lane.name, worktree: lane.worktree };
  const work = findCurrentHandoff(db, desk.lane);
  const implied: ReviewSubject =
    work?.status === 'active'
      ? getHandoffSubject(db, desk, work)
      : { label: null, worktree: desk.location.worktree };
  if (isId('T', id)) return { ...implied, label: id, task: formatId('T', requireTask(db, id).id) };
  return { ...implied, label: input ?? implied.label };
}
