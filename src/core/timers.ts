import type { TransactionContext, Reply } from './kernel/operation.ts';
import { isTrusted } from './settings/trust.ts';

/** Runs all work that is due. Returns the next due time, or `Infinity`. */
export function runDueTimers(call: TransactionContext): Reply<number> {
  const timers = isTrusted(call) ? call.concepts.flatMap((concept) => concept.timers ?? []) : [];
  for (const timer of timers) timer.run(call);
  return { data: Math.min(...timers.map((timer) => timer.getNextTime(call.db) ?? Infinity)), text: '' };
}
