import { formatCount, formatList, joinLines, truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { EventActions } from '../../protocol/events.ts';
import { formatId } from '../../protocol/ids.ts';
import { parseChannel } from '../events/channels.ts';
import { logEvent } from '../events/log.ts';
import { enqueueNews, notifyVerdict } from '../inbox/news.ts';
import { requirePending, requireSeenRevision } from '../kernel/approval.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { Decision, Reply, TransactionContext } from '../kernel/operation.ts';
import type { Definition } from './definition.ts';
import { listWorkflowsByName, parseStoredDefinition, requireWorkflow, toWorkflowRow } from './repository.ts';
import type { Workflow, WorkflowRow } from './repository.ts';
import { replanWorkflowSchedules } from './schedule-plan.ts';

function requireFreeName({ db }: TransactionContext, name: string, ownId: number | undefined): void {
  const other = listWorkflowsByName(db, name).find((id) => id !== ownId);
  if (other === undefined) return;
  throw new DeskError(
    'conflict',
    `W-${other} is already called "${name}". Choose another name, or replace it (id=W-${other}, or --replace W-${other}).`,
  );
}

function updateWorkflow(
  call: TransactionContext,
  workflow: Workflow,
  changes: Partial<Workflow>,
  event: EventActions['workflow'],
): Workflow {
  const columns = { ...changes, updated_at: call.now };
  call.db.update('workflows', workflow.id, columns);
  logEvent(call, `workflow.${event}`, formatId('W', workflow.id));
  return { ...workflow, ...columns };
}

/** The columns of a workflow whose definition is now this one. */
function activateDefinition(
  call: TransactionContext,
  { id }: Workflow,
  definition: Definition,
): Partial<Workflow> {
  call.db.write('DELETE FROM workflow_triggers WHERE workflow=?', id);
  for (const { event } of definition.triggers ?? [])
    call.db.write('INSERT OR IGNORE INTO workflow_triggers VALUES(?,?)', parseChannel(event) ?? event, id);
  return { status: 'approved', name: definition.name, approved: JSON.stringify(definition), proposed: null };
}

function createWorkflow({ db, lane, now }: TransactionContext, name: string): Workflow {
  const workflow: Workflow = {
    id: getNextRowId(db, 'workflows'),
    status: 'pending',
    name,
    revision: 0,
    author: lane,
    reason: null,
    updated_at: now,
    approved: null,
    proposed: null,
  };
  db.insert('workflows', { ...workflow });
  return workflow;
}

function requireAuthor(
  { isPerson, lane }: TransactionContext,
  { id, author }: Workflow,
  advice: string,
): void {
  if (isPerson || lane === author) return;
  throw new DeskError('forbidden', `What W-${id} holds is another lane's, and not approved. ${advice}`);
}

/** The person's save is their approval. An agent's waits, and any approved definition stays in force. */
export function saveWorkflow(
  call: TransactionContext,
  definition: Definition,
  target: { id?: string; revision?: number },
): Reply<WorkflowRow> {
  const existing = target.id === undefined ? undefined : requireWorkflow(call.db, target.id);
  requireFreeName(call, definition.name, existing?.id);
  const workflow = existing ?? createWorkflow(call, definition.name);
  requireSeenRevision(formatId('W', workflow.id), workflow.revision, existing && target.revision);
  if (workflow.status !== 'approved') requireAuthor(call, workflow, 'Save yours without an id.');
  if (call.isPerson && workflow.status === 'pending')
    notifyVerdict(
      call,
      workflow.author,
      formatId('W', workflow.id),
      'The person saved a definition of their own instead.',
    );
  else if (call.isPerson) {
    const subject = formatId('W', workflow.id);
    enqueueNews(call, workflow.author, {
      kind: 'guidance',
      subject,
      headline: `${subject} was edited by the person`,
    });
  }
  const content: Partial<Workflow> = call.isPerson
    ? activateDefinition(call, workflow, definition)
    : {
        status: 'pending',
        name: workflow.approved === null ? definition.name : workflow.name,
        proposed: JSON.stringify(definition),
      };
  const revisionColumns = { revision: workflow.revision + 1, author: call.lane, reason: null };
  const saved = updateWorkflow(
    call,
    workflow,
    { ...content, ...revisionColumns },
    call.isPerson ? 'saved' : 'proposed',
  );
  const state = call.isPerson ? 'approved' : "pending the person's approval; call wait";
  return {
    data: toWorkflowRow(call, saved),
    text: joinLines(
      `W-${saved.id} saved by ${call.lane}: ${definition.name}, ${formatCount(definition.nodes.length, 'node')}, ${state}.`,
      ...replanWorkflowSchedules(call, saved.id),
    ),
  };
}

export function decideWorkflow(
  call: TransactionContext,
  { id, revision, rejection, note }: Decision,
): Reply<WorkflowRow> {
  const workflow = requireWorkflow(call.db, id);
  requireSeenRevision(id, workflow.revision, revision);
  requirePending(id, workflow.status);
  notifyVerdict(call, workflow.author, id, rejection, note);
  if (rejection !== undefined) {
    const kept: Partial<Workflow> =
      workflow.approved === null ? { status: 'rejected' } : { status: 'approved', proposed: null };
    const rejected = updateWorkflow(call, workflow, { ...kept, reason: rejection }, 'rejected');
    const outcome =
      workflow.approved === null ? 'rejected' : 'stays as it was approved; the edit is rejected';
    return { data: toWorkflowRow(call, rejected), text: `${id} ${outcome}.` };
  }
  const definition = parseStoredDefinition(workflow.proposed ?? '');
  requireFreeName(call, definition.name, workflow.id);
  const approved = updateWorkflow(call, workflow, activateDefinition(call, workflow, definition), 'approved');
  return {
    data: toWorkflowRow(call, approved),
    text: joinLines(
      `${id} approved: ${truncateToLine(definition.name, 80)}.`,
      ...replanWorkflowSchedules(call, workflow.id),
    ),
  };
}

/** Its runs go on and stay readable, since each has its own copy of the definition. */
export function deleteWorkflow(
  call: TransactionContext,
  idOrName: string,
): Reply<{ id: string; status: string }> {
  const workflow = requireWorkflow(call.db, idOrName);
  const id = formatId('W', workflow.id);
  if (!call.isPerson && workflow.approved !== null)
    throw new DeskError('forbidden', `${id} is approved, so only the person can delete it.`);
  requireAuthor(call, workflow, 'Leave it to the person.');
  const schedules = call.db.column<string>(
    "SELECT 'S-'||id FROM schedules WHERE ? IN (workflow, proposed->>'workflow')",
    workflow.id,
  );
  if (schedules.length > 0)
    throw new DeskError(
      'conflict',
      `${id} is run by ${formatList(schedules, 5)}. Delete that schedule first.`,
    );
  const kind = workflow.status === 'pending' ? 'rejected' : 'guidance';
  enqueueNews(call, workflow.author, { kind, subject: id, headline: `${id} was deleted by the person` });
  call.db.write('DELETE FROM workflows WHERE id=?', workflow.id);
  logEvent(call, 'workflow.deleted', id);
  return { data: { id, status: 'deleted' }, text: `${id} deleted by ${call.lane}.` };
}
