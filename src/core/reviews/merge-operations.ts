import { DeskError } from '../../protocol/errors.ts';
import { formatId, type HandoffId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { markUnmentioned } from '../changes/capture.ts';
import { formatChangesLine } from '../changes/format.ts';
import {
  formatChangesId,
  toChangesRow,
  createChangesDraft,
  findReturnedChanges,
  saveChanges,
} from '../changes/repository.ts';
import type { Changes } from '../changes/repository.ts';
import { logEvent } from '../events/log.ts';
import { isReturned, requireHandoff } from '../handoffs/repository.ts';
import { args, id, oneOf } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';

function requireReturnedChanges(db: Transaction, subject: HandoffId): Changes {
  const handoff = requireHandoff(db, subject);
  if (!isReturned(handoff.status))
    throw new DeskError('conflict', `${subject} is ${handoff.status}. Only returned work can be merged.`);
  const changes = findReturnedChanges(db, handoff.id);
  if (changes) return changes;
  throw new DeskError('conflict', `${handoff.receiver} never took ${subject}, so there is nothing to merge.`);
}

export const mergeSourcesOperation = defineOperation({
  name: 'merge_sources',
  description:
    'The diff of a returned handoff, and those of the other returns from its worktree that are later or unmerged, the oldest first.',
  access: 'person',
  effect: 'read',
  input: args({ id: id('H') }),
  handle:
    (input) =>
    ({ db }) => {
      const own = requireReturnedChanges(db, input.id);
      const others = db.all<Changes>(
        `SELECT c.* FROM changes c CROSS JOIN handoffs h ON h.id=c.handoff
         WHERE c.worktree=?1 AND c.id<>?2 AND (NOT is_merged OR c.id>?2)
           AND (stage='returned' OR is_signed_off AND proposed IS NULL)
           AND c.id=(SELECT max(id) FROM changes WHERE handoff=h.id AND return_number NOT NULL)`,
        own.worktree,
        own.id,
      );
      const items = [own, ...others]
        .sort((a, b) => a.id - b.id)
        .map((changes) => ({
          ...toChangesRow(changes),
          snapshot: changes.snapshot,
          isSignedOff: Boolean(requireHandoff(db, formatId('H', changes.handoff)).is_signed_off),
        }));
      return { data: { worktree: own.worktree, items }, text: items.map(formatChangesLine).join('\n') };
    },
});

export const recaptureOperation = defineOperation({
  name: 'changes_recapture',
  description:
    "Capture a returned handoff's diff again, with what has changed in its worktree since the return.",
  access: 'person',
  effect: 'write',
  input: args({
    id: id('H'),
    scope: oneOf(['new', 'branch'])
      .describe('With branch: also what the worktree had changed before the take')
      .optional(),
  }),
  async handle(input, desk) {
    const last = await desk.readUnsynced((db) => requireReturnedChanges(db, input.id));
    const { worktree } = last;
    const snapshot = input.scope === 'branch' ? null : last.snapshot;
    const previous = { worktree, snapshot, isInterleaved: false };
    const capture = await desk.checkout.changes(worktree, { take: null, previous, otherWorktrees: [] });
    const files = await markUnmentioned(desk, capture, last, () => false);
    const notice = `Captured after the return. A review of ${formatChangesId(last)} has not seen what is new here.`;
    const draft = await createChangesDraft(desk, last.lane, {
      ...capture,
      files,
      notices: [notice, ...capture.notices],
    });
    return (call) => {
      if (requireReturnedChanges(call.db, input.id).id !== last.id)
        throw new DeskError('conflict', `${input.id} has a newer diff already. Look at that.`);
      const row = toChangesRow(saveChanges(call, draft, last.handoff, last.return_number));
      logEvent(call, 'handoff.recaptured', input.id, row.id);
      return {
        data: { ...row, previous: last.files > 0 ? formatChangesId(last) : null },
        text: formatChangesLine(row),
      };
    };
  },
});
