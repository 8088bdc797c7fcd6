import type { Id } from '../../protocol/ids.ts';
import type { RowChange } from '../../store/changeset.ts';

/** Each row holds what one of the person's decisions changed. It is local to the desk, and never exported. */
export const UNDO_SCHEMA = `CREATE TABLE undo_log(
  id INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT NOT NULL, summary TEXT NOT NULL, member TEXT,
  created_at INTEGER NOT NULL, changeset TEXT NOT NULL)`;

export interface UndoEntry {
  id: number;
  subject: string;
  summary: string;
  /** On a team desk, the name of the token that decided. */
  member: string | null;
  created_at: number;
  /** A `Changeset`, as JSON. */
  changeset: string;
}

export interface Changeset {
  changes: RowChange[];
  /** The ids of the items that the decision logged events about. */
  subjects: Id[];
  /** The sequence number of the decision's last event. */
  lastSeq: number;
}

/** A decision that can be undone. */
export interface DecisionRow {
  /** The `decision` argument of `undo`. */
  decision: number;
  /** The item that was decided. */
  id: string;
  summary: string;
  createdAt: number;
}

export function toDecisionRow({ id, subject, summary, created_at }: UndoEntry): DecisionRow {
  return { decision: id, id: subject, summary, createdAt: created_at };
}
