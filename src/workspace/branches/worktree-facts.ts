import type { WorktreeFacts } from '../../protocol/git-facts.ts';
import { decodePath } from '../changes/git-path.ts';
import { resolveCommit, tryExecGit } from '../git.ts';
import { readCurrentBranch, listWorktrees, resolveLocation } from '../location.ts';
import {
  countAheadAndBehind,
  createWorktreeCommit,
  resolveBaseBranch,
  listUncommittedPaths,
  readWorkingState,
} from './state.ts';
import type { BaseBranch } from './state.ts';
import { TemporaryObjects } from './temporary-objects.ts';

interface InspectedWorktree {
  facts: WorktreeFacts;
  /** With its uncommitted work. */
  snapshot?: string;
}

/** An old git, or a branch with another root, still gets the other facts. */
async function listConflicts(objects: TemporaryObjects, worktree: string, ours: string, theirs: string) {
  const merged = await objects
    .openStore(worktree)
    .mergeCommits(ours, theirs)
    .catch(() => undefined);
  return merged?.conflicts.map(decodePath) ?? [];
}

async function findUpstream(worktree: string, name: string | undefined): Promise<BaseBranch | undefined> {
  const tip = name && (await resolveCommit(worktree, '@{upstream}'));
  return name && tip ? { name, tip } : undefined;
}

async function inspectBranch(
  objects: TemporaryObjects,
  worktree: string,
  mainBranch: string | undefined,
): Promise<InspectedWorktree> {
  const state = await readWorkingState(worktree);
  const { branch, commit } = state;
  const uncommitted = listUncommittedPaths(state);
  const facts: WorktreeFacts = {
    worktree,
    branch,
    since: commit,
    changed: uncommitted,
    uncommitted,
    clashes: [],
  };
  if (!commit) return { facts };
  const [snapshot, local] = await Promise.all([
    // A file can vanish while an agent is at work. The change that removed it triggers another inspection.
    createWorktreeCommit(objects, worktree, commit, { paths: uncommitted, untrack: state.removed }).catch(
      () => commit,
    ),
    resolveBaseBranch(worktree, branch, mainBranch),
  ]);
  const base = local ?? (await findUpstream(worktree, state.upstream));
  if (!base) return { facts, snapshot };
  const { ahead, behind } = await countAheadAndBehind(worktree, commit, base.tip);
  if (ahead > 0) {
    facts.since = behind === 0 ? base.tip : await tryExecGit(worktree, ['merge-base', commit, base.tip]);
    if (facts.since) facts.changed = await objects.listChangedFiles(worktree, facts.since, snapshot);
  }
  const mayConflict = behind > 0 && facts.changed.length > 0;
  const conflicts = mayConflict ? await listConflicts(objects, worktree, base.tip, snapshot) : [];
  facts.base = { name: base.name, isUpstream: !local, ahead, behind, conflicts };
  return { facts, snapshot };
}

async function recordOverlap(
  objects: TemporaryObjects,
  first: InspectedWorktree,
  second: InspectedWorktree,
): Promise<void> {
  const { worktree, changed } = first.facts;
  const theirs = new Set(second.facts.changed);
  if (!first.snapshot || !second.snapshot || !changed.some((file) => theirs.has(file))) return;
  // From the merge base, so that work which one inherited from the other is not counted twice.
  const fork = await objects.openStore(worktree).findMergeBase(first.snapshot, second.snapshot);
  if (!fork) return;
  const differences = await Promise.all([
    objects.listChangedFiles(worktree, fork, first.snapshot),
    objects.listChangedFiles(worktree, fork, second.snapshot),
    objects.listChangedFiles(worktree, first.snapshot, second.snapshot),
  ]);
  const required = [theirs, ...differences.map((list) => new Set(list))];
  const files = changed.filter((file) => required.every((set) => set.has(file)));
  if (files.length === 0) return;
  const conflicts = await listConflicts(objects, worktree, first.snapshot, second.snapshot);
  first.facts.clashes.push({ worktree: second.facts.worktree, files, conflicts });
  second.facts.clashes.push({ worktree, files, conflicts });
}

/** Reads the git state of those `worktrees` that are on this machine. It changes nothing. */
export async function collectWorktreeFacts(root: string, worktrees: string[]): Promise<WorktreeFacts[]> {
  const location = resolveLocation(root);
  const present = listWorktrees(root).filter((worktree) => worktrees.includes(worktree));
  if (!location.gitDir || present.length === 0) return [];
  return TemporaryObjects.use(root, async (objects) => {
    const inspected = await Promise.all(
      present.map((path) => inspectBranch(objects, path, readCurrentBranch(location))),
    );
    for (const [index, first] of inspected.entries()) {
      await Promise.all(inspected.slice(index + 1).map((second) => recordOverlap(objects, first, second)));
    }
    return inspected.map(({ facts }) => facts);
  });
}
