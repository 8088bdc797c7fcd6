import { joinLines } from '../../common/text.ts';
import { formatOptionalId, toRowId } from '../../protocol/ids.ts';
import { OVERLAY_FILE } from '../../protocol/lanes.ts';
import { logEvent } from '../events/log.ts';
import { actingLane, args, flag, id, shortText } from '../kernel/fields.ts';
import { requireRow } from '../kernel/ids.ts';
import { defineOperation } from '../kernel/operation.ts';
import { reopenLane } from '../lanes/identity.ts';
import { findLane } from '../lanes/repository.ts';
import { requireWorktree } from '../lanes/worktree.ts';
import { prepareCurrentLines } from '../reviews/finding-positions.ts';
import { resolveTask } from '../tasks/repository.ts';
import { formatLaneBriefing, selectBriefingFindings } from './lane-briefing.ts';
import { removeUnusedArrivalLane } from './lane-recovery.ts';

export const joinOperation = defineOperation({
  name: 'join',
  description:
    "Start or resume on the Handoff Desk, where agents hand work to each other under a person's review. Gives your brief, news, decisions and the other lanes. Call it first, and after losing context. A lane is a named line of work; every tool takes `lane`, needed only to choose a name or when subagents share this connection.",
  access: 'agent',
  effect: 'write',
  tool: true,
  input: args({
    role: shortText().describe('What this lane does').optional(),
    task: id('T').optional(),
    worktree: shortText(4000)
      .describe('Only if you work in another git worktree than you started in')
      .optional(),
    fresh: flag.describe('Your context was just compacted or cleared').optional(),
    ...actingLane,
  }),
  async handle(input, desk) {
    const overlay = await desk.checkout.readSettingsFile(OVERLAY_FILE);
    const location = input.worktree === undefined ? undefined : await requireWorktree(desk, input.worktree);
    const task = input.task === undefined ? undefined : toRowId(input.task);
    const applyCurrentLines = await prepareCurrentLines(desk, (db) =>
      selectBriefingFindings(db, desk.lane, task),
    );
    return (call) => {
      const { db } = call;
      applyCurrentLines(db);
      removeUnusedArrivalLane(call);
      reopenLane(call);
      const before = requireRow(findLane(db, call.lane), call.lane, 'lanes');
      const changes = {
        role: input.role ?? before.role,
        task: resolveTask(call, input.task),
        worktree: location?.worktree ?? before.worktree,
        branch: location ? (location.branch ?? null) : before.branch,
      };
      if (
        changes.role !== before.role ||
        changes.task !== before.task ||
        changes.worktree !== before.worktree
      ) {
        db.update('lanes', before.id, changes);
        logEvent(call, 'lane.updated', call.lane);
      }
      if (location) {
        db.write(
          'UPDATE connection_lanes SET worktree=? WHERE connection=? AND lane=?',
          location.worktree,
          call.caller.connection ?? null,
          call.lane,
        );
      }
      const observed = input.fresh ? { observed_tokens: 0, observed_chars: 0 } : undefined;
      if (observed) {
        db.update('lanes', before.id, observed);
        db.afterSync(() => call.signals.emit('presence', call.lane));
      }
      const text = joinLines(
        formatLaneBriefing(call, { ...before, ...changes, ...observed }, overlay),
        call.caller.isSessionless &&
          input.lane &&
          `Pass lane=${call.lane} in every call: this connection has no session.`,
      );
      return {
        data: {
          id: call.lane,
          role: changes.role,
          task: formatOptionalId('T', changes.task),
          briefing: text,
        },
        text,
      };
    };
  },
});
