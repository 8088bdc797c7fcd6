import type { Kind } from '../kernel/operation.ts';
import { createDecisionOperations } from './decisions.ts';
import { createGetOperation } from './get.ts';
import { createListOperation } from './list.ts';
import { searchOperation } from './search.ts';
import { createUpdateOperation } from './update.ts';
import { createWholeItemOperation } from './whole-item.ts';

/** These reach every kind of item, so that the tool list stays short. */
export function createLookupOperations(kinds: readonly Kind[]) {
  const get = createGetOperation(kinds);
  return [
    searchOperation,
    get,
    createWholeItemOperation(get),
    createListOperation(kinds),
    createUpdateOperation(kinds),
    ...createDecisionOperations(kinds),
  ];
}
