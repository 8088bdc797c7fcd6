import { basename } from 'node:path';
import { normalizeLaneName } from '../../protocol/lanes.ts';
import type { AnyCheckout } from '../../workspace/checkout.ts';
import { logEvent } from '../events/log.ts';
import { listColumns } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { findLane } from './repository.ts';

/** The last known path of each linked worktree. */
export const WORKTREE_PATHS_SCHEMA = `
  CREATE TABLE worktree_paths(git_id TEXT PRIMARY KEY, path TEXT NOT NULL) WITHOUT ROWID`;

type IdentifiedWorktrees = Awaited<ReturnType<AnyCheckout['identifyWorktrees']>>;

/** A default lane is named after its worktree, so an agent that starts at the new path derives another name. */
function addDefaultNameAlias({ db }: TransactionContext, lane: string, from: string, to: string): void {
  const suffix = `-${normalizeLaneName(basename(from))}`;
  const formerNames = db.column<string>('SELECT name FROM former_lanes WHERE lane=?', lane);
  for (const name of [lane, ...formerNames].filter((candidate) => candidate.endsWith(suffix))) {
    const alias = normalizeLaneName(`${name.slice(0, -suffix.length)}-${basename(to)}`);
    if (!findLane(db, alias)) db.write('INSERT OR IGNORE INTO former_lanes VALUES(?,?)', alias, lane);
  }
}

/** Rewrites every worktree column, in one statement for each so that two worktrees can swap paths. */
function applyMoves(call: TransactionContext, moves: Map<string, string>): void {
  const { db } = call;
  for (const [from, to] of moves) {
    for (const lane of db.column<string>('SELECT name FROM lanes WHERE worktree=?', from)) {
      addDefaultNameAlias(call, lane, from, to);
      logEvent(call, 'lane.moved', lane, to);
    }
  }
  for (const [table, column] of listColumns(call.concepts, 'worktreeColumns')) {
    db.write(
      `UPDATE ${table} SET ${column}=(SELECT value FROM json_each(?1) WHERE key=${table}.${column})
       WHERE ${column} IN (SELECT key FROM json_each(?1))`,
      JSON.stringify(Object.fromEntries(moves)),
    );
  }
}

/** Records where `worktrees` are now, and makes everything that was stored for a moved one follow it. */
export function followWorktreeMoves(call: TransactionContext, worktrees: IdentifiedWorktrees): void {
  const { db } = call;
  const moves = new Map<string, string>();
  for (const { id, worktree } of worktrees) {
    const [knownPath] = db.column<string>('SELECT path FROM worktree_paths WHERE git_id=?', id);
    if (knownPath === worktree) continue;
    if (knownPath !== undefined) moves.set(knownPath, worktree);
    // Bookkeeping, so that a read in a repository without a desk creates none.
    db.writeLater('INSERT OR REPLACE INTO worktree_paths VALUES(?,?)', id, worktree);
  }
  if (moves.size > 0) applyMoves(call, moves);
}
