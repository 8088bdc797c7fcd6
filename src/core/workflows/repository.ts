import { parseTrustedJson } from '../../common/json.ts';
import { truncateToLine } from '../../common/text.ts';
import { type AllowedActions, selectActions } from '../../protocol/actions.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, isId, parseId, toRowId, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { requireRow } from '../kernel/ids.ts';
import type { Viewer } from '../kernel/operation.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import type { Definition } from './definition.ts';

export const WORKFLOWS_SCHEMA = `
  CREATE TABLE workflows(
    id INTEGER PRIMARY KEY AUTOINCREMENT, status TEXT NOT NULL, name TEXT NOT NULL, revision INTEGER NOT NULL,
    author TEXT NOT NULL, reason TEXT, updated_at INTEGER NOT NULL, approved TEXT, proposed TEXT);
  CREATE TABLE workflow_triggers(
    event TEXT NOT NULL, workflow INTEGER NOT NULL REFERENCES workflows ON DELETE CASCADE,
    PRIMARY KEY(event, workflow)) WITHOUT ROWID`;

export const WORKFLOW_STATUSES = ['pending', 'approved', 'rejected'] as const;

export interface Workflow {
  id: RowId<'W'>;
  /** `pending` also while an edit waits and an earlier definition is in force. */
  status: (typeof WORKFLOW_STATUSES)[number];
  /** That of the approved definition, if there is one. */
  name: string;
  /** Counts saves. */
  revision: number;
  /** Who saved last. */
  author: string;
  /** Why the last save was rejected. */
  reason: string | null;
  updated_at: number;
  /** The definition that runs, as JSON. */
  approved: string | null;
  /** An agent's definition that has not been approved, as JSON. */
  proposed: string | null;
}

export interface WorkflowRow {
  id: string;
  status: Workflow['status'];
  /** Blank, like all that follows, to a lane that may see no definition of it. */
  name: string;
  description: string;
  revision: number;
  author: string;
  /** Whether some definition of it is approved. */
  canRun: boolean;
  nodeCount: number;
  inputs: NonNullable<Definition['inputs']>;
  triggers: string[];
  allowedActions: AllowedActions<'workflow'>;
}

export interface WorkflowDetail extends WorkflowRow {
  approved: Definition | null;
  proposed: Definition | null;
  reason: string | null;
}

export const parseStoredDefinition = (json: string) => parseTrustedJson<Definition>(json);

export function findWorkflow(db: Transaction, number: RowId<'W'>): Workflow | undefined {
  return db.first<Workflow>('SELECT * FROM workflows WHERE id=?', number);
}

export function listWorkflowsByName(db: Transaction, name: string): RowId<'W'>[] {
  return db
    .all<Pick<Workflow, 'id' | 'name'>>('SELECT id, name FROM workflows')
    .filter((workflow) => workflow.name.toLowerCase() === name.toLowerCase())
    .map(({ id }) => id);
}

/** By id or by name. */
export function requireWorkflow(db: Transaction, idOrName: string): Workflow {
  const id = parseId(idOrName);
  if (isId('W', id)) return requireRow(findWorkflow(db, toRowId(id)), id, 'workflows');
  const [match] = listWorkflowsByName(db, idOrName);
  const workflow = match && findWorkflow(db, match);
  if (workflow) return workflow;
  const hint = formatSuggestion(
    idOrName,
    db.column<string>('SELECT lower(name) FROM workflows WHERE approved NOT NULL'),
  );
  throw new DeskError(
    'not_found',
    `There is no workflow "${truncateToLine(idOrName, 80)}".${hint} Find its id with list kind=workflows.`,
  );
}

export function requireApprovedDefinition({ id, status, approved }: Workflow): Definition {
  if (approved !== null) return parseStoredDefinition(approved);
  throw new DeskError('conflict', `W-${id} is ${status}, and cannot run until the person approves it.`);
}

export function toWorkflowDetail(reader: Viewer, workflow: Workflow): WorkflowDetail {
  const canSeeProposal = reader.isPerson || reader.lane === workflow.author;
  const approved = workflow.approved === null ? null : parseStoredDefinition(workflow.approved);
  const proposed =
    canSeeProposal && workflow.proposed !== null ? parseStoredDefinition(workflow.proposed) : null;
  const shown = approved ?? proposed;
  return {
    id: formatId('W', workflow.id),
    status: workflow.status,
    name: shown?.name ?? '',
    description: shown?.description ?? '',
    revision: shown ? workflow.revision : 0,
    author: shown ? workflow.author : '',
    canRun: approved !== null,
    nodeCount: shown?.nodes.length ?? 0,
    inputs: shown?.inputs ?? {},
    triggers: shown?.triggers?.map(({ event }) => event) ?? [],
    allowedActions: selectActions(
      [workflow.status === 'pending', 'accept', 'reject'],
      [approved !== null, 'run', 'schedule'],
      [true, 'edit', 'delete'],
    ),
    approved,
    proposed,
    reason: canSeeProposal ? workflow.reason : null,
  };
}

export function toWorkflowRow(reader: Viewer, workflow: Workflow): WorkflowRow {
  const {
    approved: _approved,
    proposed: _proposed,
    reason: _reason,
    ...row
  } = toWorkflowDetail(reader, workflow);
  return row;
}
