import { isId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import { listOwnRefs } from '../context/refs.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { listInheritedRefs } from './chain.ts';
import { findCurrentHandoff } from './repository.ts';

/** The handoff that pointed this lane at `ref`: the one it works on, or one whose return it is reading. */
function findSourceHandoff({ db, lane }: TransactionContext, ref: Id): RowId<'H'> | undefined {
  const work = findCurrentHandoff(db, lane);
  if (work && (listOwnRefs(db, work).includes(ref) || listInheritedRefs(db, work).includes(ref)))
    return work.id;
  return db.column<RowId<'H'>>(
    `SELECT h.id FROM handoff_refs r CROSS JOIN handoffs h ON h.id=r.handoff
     WHERE r.ref=?1 AND iif(r.role='return', h.sender, h.receiver)=?2 ORDER BY r.rowid DESC LIMIT 1`,
    ref,
    lane,
  )[0];
}

/** Counts what an agent read from behind a handoff's pointers. `source` is that handoff, or the item that it read. */
export function addPulledTokens(call: TransactionContext, source: Id, tokens: number): void {
  if (call.isPerson) return;
  const handoff = isId('H', source) ? toRowId(source) : findSourceHandoff(call, source);
  if (handoff !== undefined)
    call.db.writeLater('UPDATE handoffs SET pulled_tokens=pulled_tokens+? WHERE id=?', tokens, handoff);
}
