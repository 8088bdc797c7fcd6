import { parseTrustedJson } from '../../common/json.ts';
import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { isId, parseId, toRowId, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { requireRow } from '../kernel/ids.ts';

// A run has its own copy of the definition, in a table apart, so that listing runs reads none.
export const RUNS_SCHEMA = `
  CREATE TABLE runs(
    id INTEGER PRIMARY KEY AUTOINCREMENT, workflow INTEGER NOT NULL, name TEXT NOT NULL, status TEXT NOT NULL,
    revision INTEGER NOT NULL, is_approved INTEGER NOT NULL, starter TEXT NOT NULL, schedule INTEGER,
    task INTEGER REFERENCES tasks, causes TEXT NOT NULL, reason TEXT, node_count INTEGER NOT NULL,
    created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL, inputs TEXT NOT NULL, event TEXT);
  CREATE INDEX runs_by_status ON runs(status);
  CREATE INDEX runs_by_workflow ON runs(workflow, created_at);
  CREATE TABLE run_definitions(run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, definition TEXT NOT NULL);
  CREATE TABLE run_steps(
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, node TEXT NOT NULL, status TEXT NOT NULL, outcome TEXT,
    note TEXT, handoff INTEGER, attempts INTEGER NOT NULL, asked INTEGER, deadline INTEGER, started_at INTEGER,
    ended_at INTEGER, PRIMARY KEY(run, node)) WITHOUT ROWID;
  CREATE INDEX run_steps_by_deadline ON run_steps(deadline) WHERE deadline NOT NULL;
  CREATE INDEX run_steps_asking ON run_steps(run) WHERE asked NOT NULL AND status='running';
  CREATE TABLE run_handoffs(
    handoff INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, node TEXT NOT NULL);
  CREATE INDEX run_handoffs_by_run ON run_handoffs(run);
  CREATE TABLE run_reviews(
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, review INTEGER NOT NULL, handoff INTEGER NOT NULL,
    PRIMARY KEY(run, review, handoff)) WITHOUT ROWID`;

export const RUN_STATUSES = ['pending', 'running', 'done', 'failed', 'cancelled', 'rejected'] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export interface Run {
  id: RowId<'X'>;
  workflow: RowId<'W'>;
  name: string;
  status: RunStatus;
  /** Counts what the run has asked the person: to start, to retry, and each gate. */
  revision: number;
  /** 1 once it was allowed to start. Until then other lanes see only the status. */
  is_approved: number;
  starter: string;
  schedule: RowId<'S'> | null;
  task: RowId<'T'> | null;
  /** The workflows whose runs led to this one, as a JSON list. */
  causes: string;
  /** Why it waits, or why it ended badly. */
  reason: string | null;
  node_count: number;
  created_at: number;
  updated_at: number;
  /** JSON. */
  inputs: string;
  /** What triggered it, as JSON. */
  event: string | null;
}

export type StepStatus = 'waiting' | 'running' | 'done' | 'failed' | 'skipped' | 'cancelled';

/** What has become of one node in one run. A node that the run has not reached has no row. */
export interface RunStep {
  status: StepStatus;
  /** A return's status, `approved`, `rejected`, `timeout`, `cancelled`, `error`, or a condition's value. */
  outcome: string | null;
  /** The person's words at a gate, or what went wrong with an expression. */
  note: string | null;
  /** That of the latest attempt. */
  handoff: RowId<'H'> | null;
  attempts: number;
  /** Of a gate: the run's revision when it opened. */
  asked: number | null;
  deadline: number | null;
  started_at: number | null;
  ended_at: number | null;
}

export const UNREACHED_STEP: RunStep = {
  status: 'waiting',
  outcome: null,
  note: null,
  handoff: null,
  attempts: 0,
  asked: null,
  deadline: null,
  started_at: null,
  ended_at: null,
};

export function findRun(db: Transaction, number: RowId<'X'>): Run | undefined {
  return db.first<Run>('SELECT * FROM runs WHERE id=?', number);
}

export function requireRun(db: Transaction, input: string): Run {
  const id = parseId(input);
  if (isId('X', id)) return requireRow(findRun(db, toRowId(id)), id, 'runs');
  throw new DeskError(
    'invalid',
    `id must be a run such as X-4, not "${truncateToLine(input, 40)}". See list kind=runs.`,
  );
}

/** The run that sent a handoff, and for which node. */
export function findHandoffRun(db: Transaction, handoff: RowId<'H'>): (Run & { node: string }) | undefined {
  return db.first(
    'SELECT r.*, node FROM run_handoffs h CROSS JOIN runs r ON r.id=h.run WHERE handoff=?',
    handoff,
  );
}

/** Its own workflow, and those that led to it. */
export function listRunCauses(run: Run | undefined): RowId<'W'>[] {
  return run ? [run.workflow, ...parseTrustedJson<RowId<'W'>[]>(run.causes)] : [];
}
