import { planMerge } from '../../src/workspace/branches/merge-plan.ts';
import { executeMerge } from '../../src/workspace/branches/merge.ts';
import { captureWork, recordTake } from '../../src/workspace/changes/capture.ts';
import { listWorktrees } from '../../src/workspace/location.ts';

export const MESSAGES = { work: 'Finish the work', merge: 'Merge the work' };

export const formatFiles = ({ files }) =>
  files.map(({ status, from, path, added, removed }) =>
    [status, from, path, `+${added} -${removed}`].filter(Boolean).join(' '),
  );

/** Takes, returns and merges one handoff with real git and no host. */
export async function takeWork(root, worktree) {
  const blobs: string[] = [];
  const putBlob = async (bytes) => String(blobs.push(String(bytes)) - 1);
  let take;
  let latest;
  const work = {
    blobs,
    async take() {
      take = await recordTake(worktree, listWorktrees(root));
    },
    /** Without a take since the last return, this recaptures. */
    async capture() {
      const previous = latest ? { worktree, snapshot: latest.snapshot, isInterleaved: false } : null;
      latest = await captureWork(
        worktree,
        { take, previous, otherWorktrees: [] },
        listWorktrees(root),
        putBlob,
      );
      take = null;
      return { ...latest, contents: latest.contents ? JSON.parse(blobs[latest.contents]) : [] };
    },
    async plan(into?) {
      if (take) await work.capture();
      const sources = [{ handoff: 'H-1', snapshot: latest.snapshot, isSignedOff: false }];
      return planMerge({ root, worktree, handoff: 'H-1', sources, into });
    },
    merge: async (into?) => executeMerge(await work.plan(into), MESSAGES),
  };
  await work.take();
  return work;
}

/** Adds a repository that holds `util.js` as the submodule `lib`. Returns a function that clones it in a worktree. */
export function addSubmodule(repository, library) {
  const allowFile = ['-c', 'protocol.file.allow=always'];
  repository.git(...allowFile, 'submodule', 'add', '--quiet', library.root, 'lib');
  repository.commit('Add lib');
  return (worktree) => worktree.git(...allowFile, 'submodule', 'update', '--init', '--quiet');
}
