import { DeskError } from '../../protocol/errors.ts';
import type { WorkRange } from '../../workspace/changes/types.ts';
import { Checkout } from '../../workspace/checkout.ts';
import type { RepoPath } from '../../workspace/paths.ts';
import { isRemoteWorktree } from './machine-prefix.ts';

/** The checkout of one team member. It never reports its own files as another machine's. */
export class TeamCheckout extends Checkout {
  override async changes(worktree: string, since: WorkRange | string) {
    if (isRemoteWorktree(worktree)) throw new DeskError('conflict', `${worktree} is on another machine.`);
    return super.changes(worktree, since);
  }

  /** An identical local copy can represent a remote file. A different one proves nothing about it. */
  override async liveStates(files: (RepoPath & { blob: string; bytes: number })[]) {
    const states = await super.liveStates(files);
    return files.map(({ worktree }, index) =>
      isRemoteWorktree(worktree) && states[index] !== 'same' ? null : (states[index] ?? null),
    );
  }

  override async anchors(positions: (RepoPath & { line?: number })[]) {
    const anchors = await super.anchors(positions);
    return positions.map(({ worktree }, index) =>
      isRemoteWorktree(worktree) ? null : (anchors[index] ?? null),
    );
  }
}
