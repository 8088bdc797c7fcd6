import { formatCount, formatList, joinLines, truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, type RowId, type TaskId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { releaseClaims } from '../claims/repository.ts';
import { logEvent } from '../events/log.ts';
import { deleteNews } from '../inbox/news.ts';
import { args, id, text } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type {
  Concept,
  Item,
  PrepareContext,
  Reply,
  Step,
  TransactionContext,
  UpdateRequest,
} from '../kernel/operation.ts';
import { listActiveHandoffs, listParticipants, notifyParticipant } from '../tasks/participants.ts';
import { requireTask } from '../tasks/repository.ts';
import { prepareCloseCheck } from './obstacles.ts';
import type { Obstacle } from './obstacles.ts';

const MAX_SHOWN_PER_KIND = 5;

export function formatObstacles(obstacles: Obstacle[]): string[] {
  return [...new Set(obstacles.map(({ kind }) => kind))].flatMap((kind) => {
    const lines = obstacles
      .filter((obstacle) => obstacle.kind === kind)
      .map((obstacle) => `- ${truncateToLine(obstacle.text, 200)}`);
    const omittedCount = lines.length - MAX_SHOWN_PER_KIND;
    return [
      ...lines.slice(0, MAX_SHOWN_PER_KIND),
      ...(omittedCount > 0 ? [`- and ${omittedCount} more of that kind`] : []),
    ];
  });
}

/** Call it while the lanes are still on the task. */
function announceClosure(call: TransactionContext, task: RowId<'T'>, note: string | undefined): void {
  const subject = formatId('T', task);
  deleteNews(call.db, subject, ['answer', 'guidance']);
  for (const lane of listParticipants(call.db, task)) {
    const active = listActiveHandoffs(call.db, lane, task);
    notifyParticipant(call, lane, task, {
      subject,
      headline: `${subject} was closed by ${formatLaneName(call.lane)}`,
      text: joinLines(
        note && `${call.isPerson ? 'Reason' : 'Its note (unreviewed)'}: ${note}`,
        'Start nothing more for it. Its claims are released, and your new records belong to no task.',
        active.length > 0 && `Return ${formatList(active, 5)} now with what you have.`,
      ),
    });
  }
}

function closeTask(
  call: TransactionContext,
  taskId: TaskId,
  note: string | undefined,
  overriddenCount: number,
): Reply<Item> {
  const { db } = call;
  const task = requireTask(db, taskId);
  if (task.status === 'closed') throw new DeskError('conflict', `${taskId} is closed already.`);
  announceClosure(call, task.id, note);
  db.update('tasks', task.id, { status: 'closed', closing_note: note ?? null, closed_at: call.now });
  db.write('UPDATE lanes SET task=NULL WHERE task=?', task.id);
  const releasedCount = releaseClaims(call, (claim) => claim.task === taskId);
  const overrideNotice =
    overriddenCount > 0 ? `overriding ${formatCount(overriddenCount, 'obstacle')}` : undefined;
  logEvent(
    call,
    'task.closed',
    taskId,
    [overrideNotice, note && truncateToLine(note, 200)].filter(Boolean).join(': ') || null,
  );
  const reply = `${taskId} closed by ${call.lane}${overrideNotice ? `, ${overrideNotice}` : ''}.${releasedCount > 0 ? ` Released ${formatCount(releasedCount, 'claim')}.` : ''}`;
  return { data: { id: taskId, status: 'closed' }, text: reply };
}

function reopenTask(call: TransactionContext, taskId: TaskId): Reply<Item> {
  const task = requireTask(call.db, taskId);
  if (task.status === 'open') throw new DeskError('conflict', `${taskId} is open already.`);
  call.db.update('tasks', task.id, { status: 'open', closing_note: null, closed_at: null });
  deleteNews(call.db, taskId, ['answer', 'guidance']);
  for (const lane of listParticipants(call.db, task.id)) {
    notifyParticipant(call, lane, task.id, {
      subject: taskId,
      headline: `${taskId} was reopened by ${formatLaneName(call.lane)}`,
      text: `To work on it again: join task=${taskId}`,
    });
  }
  logEvent(call, 'task.reopened', taskId);
  return { data: { id: taskId, status: 'open' }, text: `${taskId} reopened by ${call.lane}.` };
}

export async function updateTask(request: UpdateRequest<'T'>, desk: PrepareContext): Promise<Step<Item>> {
  if (request.status === 'reopened') return (call) => reopenTask(call, request.id);
  if (!['closed', 'done'].includes(request.status))
    throw new DeskError('invalid', 'A task can be set to closed or reopened.');
  const listObstacles = await prepareCloseCheck(desk, request.id);
  return (call) => {
    const obstacles = requireTask(call.db, request.id).status === 'open' ? listObstacles(call) : [];
    if (obstacles.length === 0) return closeTask(call, request.id, request.note, 0);
    const advice = 'Clear these and close it again. Only the person can override the check.';
    throw new DeskError(
      'conflict',
      joinLines(`${request.id} cannot close yet:`, ...formatObstacles(obstacles), advice),
    );
  };
}

const overrideOperation = defineOperation({
  name: 'task_override',
  description: 'Close a task in spite of what the close check lists. The reason is kept.',
  access: 'person',
  effect: 'write',
  input: args({ id: id('T'), reason: text }),
  async handle(input, desk) {
    const listObstacles = await prepareCloseCheck(desk, input.id);
    return (call) => closeTask(call, input.id, input.reason, listObstacles(call).length);
  },
});

export const taskClosure = { operations: [overrideOperation] } satisfies Concept;
