import { DESK } from '../../protocol/lanes.ts';
import type { TransactionContext } from './operation.ts';

/** The same transaction, with the desk acting on the person's approval. The log names `via` as the cause. */
export function actAsDesk(call: TransactionContext, via: string): TransactionContext {
  return { ...call, lane: DESK, isPerson: true, caller: { role: 'person', via } };
}
