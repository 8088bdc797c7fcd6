import { resolve } from 'node:path';
import { decodePath } from '../changes/git-path.ts';
import { ObjectStore } from '../changes/object-store.ts';
import { execGit } from '../git.ts';
import { withTemporaryDirectory } from '../temporary-directory.ts';

async function resolveGitPath(worktree: string, name: string): Promise<string> {
  return resolve(
    worktree,
    (await execGit(worktree, ['rev-parse', '--git-path', name])).replace(/\r?\n$/, ''),
  );
}

export interface UncommittedPaths {
  /** Taken as they are on disk: new, changed or deleted. */
  paths: string[];
  /** Taken out of git, although they may still be on disk. */
  untrack: string[];
}

/** A temporary object directory to try commits and merges in, from any worktree of one repository. */
export class TemporaryObjects {
  readonly #directory: string;
  readonly #objects: string;

  private constructor(directory: string, alternate: string) {
    this.#directory = directory;
    this.#objects = alternate;
  }

  static async use<Result>(
    worktree: string,
    callback: (objects: TemporaryObjects) => Promise<Result>,
  ): Promise<Result> {
    const alternate = await resolveGitPath(worktree, 'objects');
    return withTemporaryDirectory((directory) => callback(new TemporaryObjects(directory, alternate)));
  }

  openStore(worktree: string): ObjectStore {
    return new ObjectStore(worktree, this.#directory, this.#objects);
  }

  /** The tree that committing `paths` on top of `commit` would give. */
  writeTree(worktree: string, commit: string, { paths, untrack }: UncommittedPaths): Promise<string> {
    const store = this.openStore(worktree);
    return store.withIndex(undefined, async (env) => {
      const updateIndex = (files: string[], ...options: string[]) =>
        store.readBytes(['update-index', ...options, '-z', '--stdin'], {
          env,
          input: files.map((path) => `${path}\0`).join(''),
        });
      const untracked = new Set(untrack);
      await store.readBytes(['read-tree', commit], { env });
      await updateIndex(
        paths.filter((path) => !untracked.has(path)),
        '--add',
        '--remove',
        '--replace',
      );
      if (untrack.length > 0) await updateIndex(untrack, '--force-remove');
      return store.readText(['write-tree'], { env });
    });
  }

  async listChangedFiles(worktree: string, from: string, to: string): Promise<string[]> {
    return (await this.openStore(worktree).diffPaths(from, to)).map(decodePath);
  }
}
