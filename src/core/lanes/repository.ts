import { DeskError } from '../../protocol/errors.ts';
import type { RowId } from '../../protocol/ids.ts';
import { LANES_BY_PRODUCT_NAME } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';

export interface Lane {
  id: number;
  name: string;
  status: 'open' | 'paused' | 'closed';
  role: string | null;
  product: string | null;
  conversation: string | null;
  worktree: string;
  branch: string | null;
  task: RowId<'T'> | null;
  joined_at: number;
  last_seen: number;
  /** The context that the lane is known to hold: what passed through the desk, or what its hooks report. */
  observed_tokens: number;
  observed_chars: number;
  /** The compaction thresholds in its agent's environment, as JSON. */
  thresholds: string | null;
}

export const LANES_SCHEMA = `
  CREATE TABLE lanes(
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, status TEXT NOT NULL DEFAULT 'open',
    role TEXT, product TEXT, conversation TEXT, worktree TEXT NOT NULL, branch TEXT, task INTEGER,
    joined_at INTEGER NOT NULL, last_seen INTEGER NOT NULL, observed_tokens INTEGER NOT NULL DEFAULT 0,
    observed_chars INTEGER NOT NULL DEFAULT 0, thresholds TEXT);
  CREATE TABLE former_lanes(name TEXT PRIMARY KEY, lane TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE connection_lanes(
    connection TEXT NOT NULL, lane TEXT NOT NULL, worktree TEXT, since INTEGER NOT NULL,
    PRIMARY KEY(connection, lane)) WITHOUT ROWID`;

export function findLane(db: Transaction, name: string): Lane | undefined {
  return db.first<Lane>('SELECT * FROM lanes WHERE name=?', name);
}

/** The default lane of the product that `name` stands for, unless a lane on this desk already has that name. */
export function findProductLane(db: Transaction, name: string): string | undefined {
  const lane = LANES_BY_PRODUCT_NAME.get(name);
  const isInUse = () =>
    db.number(
      `SELECT 1 FROM lanes WHERE name=?1 UNION ALL SELECT 1 FROM former_lanes WHERE name=?1
       UNION ALL SELECT 1 FROM handoffs WHERE receiver=?1 AND status IN ('pending','accepted')`,
      name,
    ) > 0;
  return lane && !isInUse() ? lane : undefined;
}

/** An agent keeps the name that it was started with, so a lane's former names resolve to its current one. */
export function resolveLaneName(db: Transaction, requestedName: string): string {
  const name = findProductLane(db, requestedName) ?? requestedName;
  return db.column<string>('SELECT lane FROM former_lanes WHERE name=?', name)[0] ?? name;
}

export function listLaneNames(db: Transaction): string[] {
  return db.column<string>("SELECT name FROM lanes WHERE status<>'closed' ORDER BY last_seen DESC");
}

export function setLaneTask(db: Transaction, lane: string, task: RowId<'T'> | null): void {
  db.write('UPDATE lanes SET task=? WHERE name=?', task, lane);
}

export function requireLane(db: Transaction, name: string): Lane {
  const lane = findLane(db, resolveLaneName(db, name));
  if (lane) return lane;
  throw new DeskError('not_found', `There is no lane ${name}.${formatSuggestion(name, listLaneNames(db))}`);
}
