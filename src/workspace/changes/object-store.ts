import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { DeskError } from '../../protocol/errors.ts';
import { runGit, splitNul, type GitOptions, type GitResult } from '../git.ts';
import { joinNul, type GitPath } from './git-path.ts';

export const GITLINK_MODE = '160000';
const TREE_MODE = '040000';
const ABSENT_MODE = '000000';

export interface TreeEntry {
  oid: string;
  mode: string;
}

export interface EntryChange {
  before: TreeEntry | null;
  after: TreeEntry | null;
}

export interface TreeMerge {
  tree: string;
  conflicts: GitPath[];
}

export const parseTreeEntry = (mode = ABSENT_MODE, oid = ''): TreeEntry | null =>
  mode === ABSENT_MODE ? null : { mode, oid };

export const formatIndexInfo = (entries: Iterable<[GitPath, TreeEntry | null]>, oidLength: number): Buffer =>
  joinNul(
    [...entries].map(
      ([path, entry]) => `${entry?.mode ?? 0} ${entry?.oid ?? '0'.repeat(oidLength)}\t${path}`,
    ),
  );

const CONFIG = {
  // A split index would put its shared part into the repository.
  'core.splitIndex': 'false',
  'core.safecrlf': 'false',
  'core.looseCompression': '1',
};

// Trial commits are never kept, so they need neither the user's name nor their key.
const TRIAL_IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Handoff Desk'],
    [`GIT_${role}_EMAIL`, ''],
  ]),
);

export interface StoreOptions extends GitOptions {
  config?: Record<string, string>;
}

/** Runs git so that it reads the repository's objects, and writes new ones to a private directory. */
export class ObjectStore {
  readonly worktree: string;
  readonly directory: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(worktree: string, directory: string, alternate: string, env: NodeJS.ProcessEnv = {}) {
    this.worktree = worktree;
    this.directory = directory;
    this.#env = {
      ...TRIAL_IDENTITY,
      ...env,
      GIT_OBJECT_DIRECTORY: directory,
      // Quoted, because the variable is a list and a path may contain its separator.
      GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${alternate.replace(/["\\]/g, '\\$&')}"`,
    };
  }

  runGit(args: string[], { config, ...options }: StoreOptions = {}): Promise<GitResult> {
    const ownConfig = {
      // Writing an index runs the post-index-change hook. Git LFS creates this directory, so it cannot be /dev/null.
      'core.hooksPath': join(this.directory, 'no-hooks'),
      // Older versions of git and libgit2 reject an index with no checksum, so only a temporary one goes without.
      ...(options.env?.['GIT_INDEX_FILE'] && { 'index.skipHash': 'true' }),
    };
    const settings = Object.entries({ ...CONFIG, ...ownConfig, ...config }).flatMap((pair) => [
      '-c',
      pair.join('='),
    ]);
    // diff-tree would read the whole index, for attributes that the worktree has too.
    const index = args[0] === 'diff-tree' ? { GIT_INDEX_FILE: join(this.directory, 'no-index') } : {};
    return runGit(this.worktree, [...settings, ...args], {
      ...options,
      env: { ...this.#env, ...index, ...options.env },
    });
  }

  async readBytes(args: string[], options?: StoreOptions): Promise<Buffer> {
    const { code, stdout, stderr } = await this.runGit(args, options);
    if (code !== 0) throw new DeskError('conflict', `git ${args[0]} failed: ${stderr}`);
    return stdout;
  }

  async readText(args: string[], options?: StoreOptions): Promise<string> {
    return (await this.readBytes(args, options)).toString().trimEnd();
  }

  /** For commands that run with `-z`. */
  async readRecords(args: string[], options?: StoreOptions): Promise<string[]> {
    return splitNul((await this.readBytes(args, options)).toString('latin1'));
  }

  /** The tree of `commit`, or the empty tree for null. */
  resolveTree(commit: string | null): Promise<string> {
    return this.readText(
      commit ? ['rev-parse', '--verify', `${commit}^{tree}`] : ['hash-object', '-t', 'tree', '--stdin'],
    );
  }

  async hasObject(oid: string): Promise<boolean> {
    return (await this.runGit(['cat-file', '-e', oid])).code === 0;
  }

  /** The best common ancestor of `commit` and a merge of `others`, or null when they share no history. */
  async findMergeBase(commit: string | null, ...others: (string | null)[]): Promise<string | null> {
    const commits = others.filter((other) => other !== null);
    if (!commit || commits.length === 0) return null;
    const { code, stdout, stderr } = await this.runGit(['merge-base', commit, ...commits]);
    if (code !== 0 && code !== 1) throw new DeskError('conflict', `git merge-base failed: ${stderr}`);
    return stdout.toString().trim() || null;
  }

  /** Runs `work` with a temporary index, which starts as a copy of `sourceIndex` if that exists. */
  async withIndex<Result>(
    sourceIndex: string | undefined,
    callback: (env: NodeJS.ProcessEnv) => Promise<Result>,
  ): Promise<Result> {
    const index = join(this.directory, `index-${randomUUID()}`);
    try {
      const source = sourceIndex && fs.statSync(sourceIndex, { throwIfNoEntry: false });
      if (source) {
        fs.copyFileSync(sourceIndex, index, fs.constants.COPYFILE_FICLONE);
        // Git rereads a file that is as new as the index. A newer copy would hide an edit that kept the size.
        fs.utimesSync(index, source.atime, Math.floor(source.mtimeMs) / 1000);
      }
      return await callback({ GIT_INDEX_FILE: index });
    } finally {
      fs.rmSync(index, { force: true });
    }
  }

  async diffEntries(
    before: string,
    after: string,
    { includesTrees = false } = {},
  ): Promise<Map<GitPath, EntryChange>> {
    const changes = new Map<GitPath, EntryChange>();
    if (before === after) return changes;
    const args = [
      'diff-tree',
      includesTrees ? '-t' : '-r',
      '-z',
      '--no-renames',
      '--ignore-submodules=none',
      before,
      after,
      '--',
    ];
    const records = await this.readRecords(args);
    for (let index = 0; index < records.length; index += 2) {
      const [oldMode, newMode, oldOid, newOid] = records[index]?.slice(1).split(' ') ?? [];
      const change = { before: parseTreeEntry(oldMode, oldOid), after: parseTreeEntry(newMode, newOid) };
      // A file and a directory can have the same name on the two sides.
      const suffix = [oldMode, newMode].includes(TREE_MODE) ? '/' : '';
      changes.set(`${records[index + 1]}${suffix}`, change);
    }
    return changes;
  }

  async diffPaths(before: string, after: string): Promise<GitPath[]> {
    return [...(await this.diffEntries(before, after)).keys()];
  }

  /** `tree` with these entries set. A null entry removes its path. */
  async replaceEntries(tree: string, entries: [GitPath, TreeEntry | null][]): Promise<string> {
    if (entries.length === 0) return tree;
    return this.withIndex(undefined, async (env) => {
      const options = { env, config: { 'core.sparseCheckout': 'false', 'index.sparse': 'false' } };
      await this.readBytes(['read-tree', tree], options);
      const input = formatIndexInfo(entries, tree.length);
      await this.readBytes(['update-index', '-z', '--index-info'], { ...options, input });
      return this.readText(['write-tree', '--missing-ok'], options);
    });
  }

  /** `tree` with each of `paths` as it is in `sourceTree`. */
  async copyPaths(tree: string, sourceTree: string, paths: Iterable<GitPath>): Promise<string> {
    const selected = new Set(paths);
    if (selected.size === 0) return tree;
    const changes = [...(await this.diffEntries(tree, sourceTree))];
    const copied = changes.filter(([path]) => selected.has(path));
    if (copied.length === changes.length) return sourceTree;
    return this.replaceEntries(
      tree,
      copied.map(([path, { after }]) => [path, after]),
    );
  }

  createTrialCommit(tree: string, parents: string[]): Promise<string> {
    const parentArguments = parents.flatMap((parent) => ['-p', parent]);
    return this.readText(['commit-tree', '--no-gpg-sign', '-m', 'Trial', ...parentArguments, tree]);
  }

  async mergeCommits(ours: string, theirs: string): Promise<TreeMerge> {
    const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
    const { code, stdout, stderr } = await this.runGit(args);
    const [tree, ...conflicts] = splitNul(stdout.toString('latin1'));
    if (tree && (code === 0 || code === 1)) return { tree, conflicts };
    // Git exits with 129 on a usage error.
    const isOld = code === 129;
    throw new DeskError(
      'conflict',
      isOld ? 'Trying a merge needs git 2.38 or later.' : `Git cannot merge these: ${stderr}`,
    );
  }

  /** Applies the difference from `base` to `theirs` on top of `ours`. */
  async mergeTrees(base: string, ours: string, theirs: string): Promise<TreeMerge> {
    if (base === theirs || ours === theirs) return { tree: ours, conflicts: [] };
    if (base === ours) return { tree: theirs, conflicts: [] };
    // Before git 2.45, merge-tree takes only commits.
    const parents = [await this.createTrialCommit(base, [])];
    const commits = await Promise.all([
      this.createTrialCommit(ours, parents),
      this.createTrialCommit(theirs, parents),
    ]);
    return this.mergeCommits(...commits);
  }

  /** Like `mergeTrees`, but a file that conflicts is taken whole from `theirs`. */
  async mergePreferringTheirs(base: string, ours: string, theirs: string): Promise<string> {
    const { tree, conflicts } = await this.mergeTrees(base, ours, theirs);
    return this.copyPaths(tree, theirs, conflicts);
  }
}
