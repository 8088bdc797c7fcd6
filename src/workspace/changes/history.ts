import { resolveBaseBranch } from '../branches/state.ts';
import { tryExecGit } from '../git.ts';
import { readCurrentBranch, resolveLocation } from '../location.ts';
import type { SnapshotStore } from './snapshot-store.ts';
import type { Manifest, Snapshot } from './types.ts';

const MAX_REFLOG_ENTRIES = 5000;
const MAX_SUBJECT_LENGTH = 260;
/** How the reflog names a commit that was made in this worktree, as against one that it moved to. */
const LOCAL_REFLOG_ENTRY =
  /^\w+ (?:commit|cherry-pick|revert|am|.*: Merge made by|(?:rebase|pull)[^:]*\((?!start|finish|abort))/;

type Position = Pick<Snapshot, 'commit' | 'mergeHead' | 'branch'>;

interface Commit {
  id: string;
  parents: string[];
  subject: string;
}

export interface History {
  /** Those that did not come from upstream, the newest first. */
  commits: Manifest['commits'];
  /** How many of `commits` were made outside this worktree. */
  foreignCount: number;
  /** Adds to a tree of the earlier position what has since been merged or rebased in from upstream. */
  applyUpstream: (tree: string) => Promise<string>;
}

const listHeads = ({ commit, mergeHead }: Position) => [commit, mergeHead].filter((id) => id !== null);

export async function listCommits(store: SnapshotStore, revisions: string[]): Promise<Commit[]> {
  const args = ['log', '--topo-order', '--no-show-signature', '--format=%H %P%x00%s', ...revisions, '--'];
  const lines = (await store.readText(args)).split('\n').filter(Boolean);
  return lines.map((line) => {
    const [ids = '', subject = ''] = line.split('\0');
    const [id = '', ...parents] = ids.trim().split(' ');
    return { id, parents, subject: subject.slice(0, MAX_SUBJECT_LENGTH) };
  });
}

/** Undefined when the worktree keeps no reflog. */
async function readLocalCommits(worktree: string): Promise<Set<string> | undefined> {
  const options = ['--no-show-signature', `--max-count=${MAX_REFLOG_ENTRIES}`, '--format=%H %gs'];
  const reflog = await tryExecGit(worktree, ['log', '--walk-reflogs', ...options, 'HEAD', '--']);
  if (!reflog) return undefined;
  return new Set(
    reflog.split('\n').flatMap((line) => (LOCAL_REFLOG_ENTRY.test(line) ? line.split(' ', 1) : [])),
  );
}

export function findBaseBranch(worktree: string, branch: string | null) {
  return resolveBaseBranch(
    worktree,
    branch ?? undefined,
    readCurrentBranch(resolveLocation(resolveLocation(worktree).root)),
  );
}

/** The branch that the work will be merged into, and the copies of it and of the default branch on every remote. */
async function listUpstreamTips(
  store: SnapshotStore,
  branch: string | null,
  hasReflog: boolean,
): Promise<string[]> {
  const base = await findBaseBranch(store.worktree, branch);
  // A branch with a base may have been pushed from elsewhere, and those commits are part of its work.
  const names = ['HEAD', 'main', 'master', base?.name ?? branch].filter(
    // Without a reflog, commits that the lane has pushed look like any that it has pulled.
    (name) => name && (hasReflog || (base && name !== branch)),
  );
  const patterns = names.map((name) => `refs/remotes/*/${name}`);
  const tips =
    patterns.length > 0 ? await store.readText(['for-each-ref', '--format=%(objectname)', ...patterns]) : '';
  return [base?.tip, ...tips.split('\n')].flatMap((tip) => tip || []);
}

/** The newest upstream commits, each with the commits of the work that upstream had taken in before it. */
function findBoundaries(commits: Commit[], upstream: Set<string>) {
  const boundaries: { id: string; ownCommits: Commit[] }[] = [];
  const descendants = new Map<string, (typeof boundaries)[number]>();
  for (const commit of commits) {
    let boundary = descendants.get(commit.id);
    if (!boundary && upstream.has(commit.id)) boundaries.push((boundary = { id: commit.id, ownCommits: [] }));
    if (!boundary) continue;
    if (!upstream.has(commit.id) && commit.parents.length === 1) boundary.ownCommits.push(commit);
    for (const parent of commit.parents) descendants.set(parent, boundary);
  }
  return boundaries;
}

async function resolveUpstreamChanges(
  store: SnapshotStore,
  start: Position,
  commits: Commit[],
  upstream: Set<string>,
) {
  const changes: { before: string; after: string }[] = [];
  const applied = listHeads(start);
  for (const { id, ownCommits } of findBoundaries(commits, upstream)) {
    const before = await store.resolveTree(await store.findMergeBase(id, ...applied));
    let after = await store.resolveTree(id);
    for (const own of ownCommits) {
      const trees = await Promise.all([store.resolveTree(own.id), store.resolveTree(own.parents[0] ?? null)]);
      after = await store.mergePreferringTheirs(trees[0], after, trees[1]);
    }
    changes.push({ before, after });
    applied.push(id);
  }
  return changes;
}

/** What happened to a worktree's commits between two snapshots. */
export async function readHistory(store: SnapshotStore, start: Position, end: Position): Promise<History> {
  const [startHeads, endHeads] = [listHeads(start), listHeads(end)];
  if (endHeads.every((head) => startHeads.includes(head)))
    return { commits: [], foreignCount: 0, applyUpstream: async (tree) => tree };
  const range = [...endHeads, '--not', ...startHeads];
  const [commits, local] = await Promise.all([listCommits(store, range), readLocalCommits(store.worktree)]);
  const foreign = commits.map(({ id }) => id).filter((id) => !local?.has(id));
  const upstream = new Set(foreign);
  if (foreign.length > 0) {
    const tips = await listUpstreamTips(store, end.branch, local !== undefined);
    for (const { id } of await listCommits(store, [...range, ...tips])) upstream.delete(id);
  }
  const changes = await resolveUpstreamChanges(store, start, commits, upstream);
  return {
    commits: commits.filter(({ id }) => !upstream.has(id)).map(({ id, subject }) => ({ id, subject })),
    foreignCount: local ? foreign.length - upstream.size : 0,
    async applyUpstream(tree) {
      let result = tree;
      // A conflict leaves upstream's file, so that the diff shows the lane's whole resolution.
      for (const { before, after } of changes)
        result = await store.mergePreferringTheirs(before, result, after);
      return result;
    },
  };
}
