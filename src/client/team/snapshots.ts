import fs from 'node:fs';
import { join } from 'node:path';
import { computeSha256 } from '../../common/sha256.ts';
import type { LegacyTake } from '../../workspace/changes/types.ts';
import type { DeskAddress } from '../address.ts';

/**
 * Whether this machine made a take that the desk recorded in format 1. A server that could invent one could have
 * any file counted as changed.
 */
export function isOwnLegacyTake(address: DeskAddress, { worktree, commit, dirty }: LegacyTake): boolean {
  const blob = dirty.length > 0 ? computeSha256(JSON.stringify(dirty)) : null;
  const name = computeSha256(JSON.stringify([worktree, commit, blob])).slice(0, 32);
  return fs.existsSync(join(address.directory, 'snapshots', name));
}
