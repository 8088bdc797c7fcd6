import type { Id } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { listOwnRefs, sumRefTokens } from '../context/refs.ts';
import { findHandoff } from './repository.ts';
import type { Handoff } from './repository.ts';

const MAX_CHAIN_LENGTH = 100;

/** The handoffs that led to this one, the nearest first. */
export function listAncestors(db: Transaction, handoff: Pick<Handoff, 'parent'>): Handoff[] {
  const chain: Handoff[] = [];
  for (let { parent } = handoff; parent !== null && chain.length < MAX_CHAIN_LENGTH;) {
    const ancestor = findHandoff(db, parent);
    if (!ancestor) break;
    chain.push(ancestor);
    ({ parent } = ancestor);
  }
  return chain;
}

/** What earlier handoffs of the chain carried and this one does not, the nearest first. */
export function listInheritedRefs(db: Transaction, handoff: Handoff): Id[] {
  if (handoff.parent === null) return [];
  const own = new Set(listOwnRefs(db, handoff));
  const earlier = listAncestors(db, handoff).flatMap((ancestor) => listOwnRefs(db, ancestor));
  return [...new Set(earlier)].filter((ref) => !own.has(ref));
}

/** The tokens that lie behind a handoff's pointers. */
export function countAvailableTokens(db: Transaction, handoff: Handoff): number {
  return sumRefTokens(db, [...listOwnRefs(db, handoff), ...listInheritedRefs(db, handoff)]);
}
