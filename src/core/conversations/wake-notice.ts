import type { TransactionContext } from '../kernel/operation.ts';

export const WAKE_NOTICE =
  'When only waiting is left, end your turn: you will be woken. Do not call wait for it.';

/** For a caller whose hooks will wake it, how to wait for news. Otherwise nothing. */
export function getWakeNotice({
  db,
  caller,
  lane,
}: Pick<TransactionContext, 'db' | 'caller' | 'lane'>): string | undefined {
  const sql = "SELECT 1 FROM conversations WHERE lane=? AND connection=? AND can_wake AND state<>'ended'";
  return db.number(sql, lane, caller.connection ?? null) > 0 ? WAKE_NOTICE : undefined;
}
