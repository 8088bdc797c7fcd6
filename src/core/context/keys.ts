import { formatId, type Id, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { normalizeKey, WITHDRAWN_SQL } from '../records/repository.ts';

/** Whether a key is `pattern` itself or lies under it. `plan`, `plan/` and `plan/*` all cover `plan/api`. */
export function createKeyMatcher(pattern: string): (key: string) => boolean {
  const prefix = normalizeKey(pattern.replace(/\*+$/, ''));
  const isPartOfName = /(?:^|[^/\\*])\*+$/.test(pattern);
  return (key) => key === prefix || key.startsWith(isPartOfName ? prefix : `${prefix}/`);
}

/**
 * The latest versions on a lane's branch, as a reader on `task` means them. Each key comes from that task, else from no
 * task. Without a `task`, or where nothing matches in those scopes, it comes from the task that wrote it last.
 */
export function listBranchKeys(
  db: Transaction,
  lane: string,
  task: RowId<'T'> | null,
  pattern = '*',
): { id: Id<'R'>; key: string }[] {
  const prefix = normalizeKey(pattern.replace(/\*+$/, ''));
  const sql = `SELECT id, key, task FROM records INDEXED BY records_by_key
    WHERE lane=? AND key>=? AND key<? AND status NOT IN ${WITHDRAWN_SQL} ORDER BY key`;
  const matches = createKeyMatcher(pattern);
  const records = db
    .all<{ id: RowId<'R'>; key: string; task: RowId<'T'> | null }>(sql, lane, prefix, `${prefix}\u{10FFFF}`)
    .filter(({ key }) => matches(key));
  const inScope =
    task === null ? [] : records.filter((record) => record.task === task || record.task === null);
  const byKey = Map.groupBy(inScope.length > 0 ? inScope : records, ({ key }) => key);
  return [...byKey.values()].flatMap((versions) => {
    const newest = versions.reduce((a, b) => (a.id > b.id ? a : b));
    const scope = task !== null && versions.some((record) => record.task === task) ? task : newest.task;
    return versions
      .filter((record) => record.task === scope)
      .map(({ id, key }) => ({ id: formatId('R', id), key }));
  });
}
