import type { Desk } from '../shell/desk.ts';
import type { TreeRow } from '../shell/tree-row.ts';

/** The keys of each list's rows, in the order in which they were last shown. */
const shownKeys = new WeakMap<Desk, Map<string, string[]>>();

/** Sorts `rows` so that those which `list` already shows keep their order, and arrivals follow them. */
export function appendArrivals(desk: Desk, list: string, rows: TreeRow[]): TreeRow[] {
  const lists = shownKeys.get(desk) ?? new Map<string, string[]>();
  const indexes = new Map(lists.get(list)?.map((key, index) => [key, index]));
  const getIndex = ({ key }: TreeRow) => indexes.get(key) ?? indexes.size;
  const sorted = rows.toSorted((a, b) => getIndex(a) - getIndex(b));
  const keys = sorted.map(({ key }) => key);
  shownKeys.set(desk, lists.set(list, keys));
  return sorted;
}
