import { toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { Concept } from '../kernel/operation.ts';

/**
 * What a handoff points at. Records and artifacts never change, so pinning one is keeping its id.
 * `part` is the number of the revision or return that links it, and 0 for context.
 */
export const context = {
  schema: {
    1: `CREATE TABLE handoff_refs(
      handoff INTEGER NOT NULL REFERENCES handoffs ON DELETE CASCADE, role TEXT NOT NULL, part INTEGER NOT NULL,
      ref TEXT NOT NULL, PRIMARY KEY(handoff, role, part, ref));
    CREATE INDEX handoff_refs_by_ref ON handoff_refs(ref)`,
  },
} satisfies Concept;

export type RefRole = 'context' | 'brief' | 'return';

export function addRefs(db: Transaction, handoff: RowId<'H'>, role: RefRole, part: number, refs: Id[]): void {
  for (const ref of refs)
    db.write('INSERT OR IGNORE INTO handoff_refs VALUES(?,?,?,?)', handoff, role, part, ref);
}

/** Sorted here, because setting up SQLite's sorter costs several times the query. */
function sortByRowid(rows: { rowid: number; ref: Id }[]): Id[] {
  return rows.sort((a, b) => a.rowid - b.rowid).map(({ ref }) => ref);
}

export function listRefs(db: Transaction, handoff: RowId<'H'>, role: RefRole, part = 0): Id[] {
  const sql = 'SELECT rowid, ref FROM handoff_refs WHERE handoff=? AND role=? AND part=?';
  return sortByRowid(db.all(sql, handoff, role, part));
}

/** What the handoff itself carries: its context, and the artifacts of its brief in force and of its returns. */
export function listOwnRefs(db: Transaction, handoff: { id: RowId<'H'>; revision: number }): Id[] {
  const sql = "SELECT rowid, ref FROM handoff_refs WHERE handoff=? AND (role<>'brief' OR part=?)";
  return [...new Set(sortByRowid(db.all(sql, handoff.id, handoff.revision)))];
}

const TOKENS_BY_PREFIX: Record<string, string> = {
  R: 'SELECT tokens FROM records WHERE id=?',
  A: 'SELECT tokens FROM artifacts WHERE id=?',
  H: 'SELECT brief_tokens+return_tokens FROM handoffs WHERE id=?',
};

export function sumRefTokens(db: Transaction, refs: Id[]): number {
  return refs.reduce((sum, ref) => {
    const sql = TOKENS_BY_PREFIX[ref.charAt(0)];
    return sum + (sql ? db.number(sql, toRowId(ref)) : 0);
  }, 0);
}
