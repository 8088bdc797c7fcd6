import { formatList, truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { isId, parseId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import { normalizeLaneName } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { saveLink } from '../artifacts/links.ts';
import { createKeyMatcher, listBranchKeys } from '../context/keys.ts';
import { listOwnRefs } from '../context/refs.ts';
import { requireRow } from '../kernel/ids.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import { resolveLaneName } from '../lanes/repository.ts';
import { requireRecord } from '../records/repository.ts';
import { listInheritedRefs } from './chain.ts';
import { canSeeHandoff, requireHandoff } from './repository.ts';
import type { Handoff } from './repository.ts';

const MAX_PINS = 2000;

/** The keyed records that a handoff can reach. Where a key comes twice, the nearer pin is first. */
export function listReachableKeys(db: Transaction, handoff: Handoff): { id: Id; key: string }[] {
  return [...listOwnRefs(db, handoff), ...listInheritedRefs(db, handoff)].flatMap((id) => {
    const key = isId('R', id)
      ? db.column<string | null>('SELECT key FROM records WHERE id=?', toRowId(id))[0]
      : null;
    return key ? [{ id, key }] : [];
  });
}

function pinById(call: TransactionContext, id: Id): Id {
  if (isId('A', id)) return saveLink(call, id, false);
  if (isId('R', id)) requireRecord(call.db, id);
  else if (isId('F', id))
    requireRow(call.db.first('SELECT 1 FROM findings WHERE id=?', toRowId(id)), id, 'findings');
  else if (isId('H', id) && !canSeeHandoff(call, requireHandoff(call.db, id))) {
    throw new DeskError('forbidden', `${id} is not accepted, so it cannot be context. Leave it out.`);
  }
  return id;
}

function pinByKey(
  { db, lane }: TransactionContext,
  pattern: string,
  task: RowId<'T'> | null,
  parent: Handoff | undefined,
): Id[] {
  const [, otherLane, otherKey] = /^([^:/]+):(.+)$/.exec(pattern) ?? [];
  const searches = [
    () => listBranchKeys(db, lane, task, pattern),
    () =>
      otherLane && otherKey
        ? listBranchKeys(db, resolveLaneName(db, normalizeLaneName(otherLane)), task, otherKey)
        : [],
    () => (parent ? listReachableKeys(db, parent).filter(({ key }) => createKeyMatcher(pattern)(key)) : []),
  ];
  for (const search of searches) {
    const matches = search();
    if (matches.length > 0) return matches.map(({ id }) => id);
  }
  const keys = listBranchKeys(db, lane, task).map(({ key }) => key);
  throw new DeskError(
    'not_found',
    `context: ${lane} has no note under "${truncateToLine(pattern, 80)}".${formatSuggestion(pattern, keys)} ` +
      `Write it first with record kind=note, or link a file in artifacts.${keys.length > 0 ? ` Keys: ${formatList(keys, 8)}.` : ''}`,
  );
}

/** The ids that a `context` argument names now: keys, prefixes, `lane:key`, and ids. */
export function pinContext(
  call: TransactionContext,
  entries: string[],
  task: RowId<'T'> | null,
  parent: Handoff | undefined,
): Id[] {
  const refs = entries.flatMap((entry) => {
    const id = /^[rahf]-\d+$/i.test(entry) && parseId(entry);
    return id ? [pinById(call, id)] : pinByKey(call, entry, task, parent);
  });
  if (refs.length > MAX_PINS) {
    throw new DeskError(
      'too_large',
      `context names ${refs.length} notes; a handoff can pin ${MAX_PINS}. Use a narrower prefix.`,
    );
  }
  return [...new Set(refs)];
}
