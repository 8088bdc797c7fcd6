import fs from 'node:fs';
import { join } from 'node:path';
import { computeSha256 } from '../../common/sha256.ts';
import { DeskError } from '../../protocol/errors.ts';
import { getUserDirectory } from '../../protocol/user-directory.ts';
import { execGit } from '../git.ts';
import { resolveLocation } from '../location.ts';
import { inspectWorktree, type GitDirectories } from '../repository-layout.ts';
import { GITLINK_MODE, ObjectStore } from './object-store.ts';
import type { Snapshot, StoredCapture, StoredTake } from './types.ts';

const STORE_DIRECTORY = 'handoff-desk-objects';
const DAY_MS = 24 * 60 * 60_000;
const RETENTION_MS = 90 * DAY_MS;
const EXCLUDES_WITHOUT_GIT = ['.*/', 'node_modules/', '__pycache__/', 'venv/', 'target/'];

interface StoredRecords {
  take: StoredTake;
  capture: StoredCapture;
}

/** An empty repository through which git reads a plain directory and its `.gitignore` files. */
function createSubstituteRepository(gitDirectory: string): GitDirectories {
  const files = {
    'info/exclude': EXCLUDES_WITHOUT_GIT.join('\n'),
    config: '[core]\nautocrlf = false\nfilemode = false\n',
    HEAD: 'ref: refs/heads/main\n',
  };
  if (!fs.existsSync(join(gitDirectory, 'HEAD'))) {
    for (const name of ['objects', 'refs', 'info'])
      fs.mkdirSync(join(gitDirectory, name), { recursive: true, mode: 0o700 });
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(gitDirectory, name), text);
  }
  return { gitDir: gitDirectory, commonDirectory: gitDirectory };
}

/** The trees of takes and returns, and the records that name them. None of it leaves this machine. */
export class SnapshotStore extends ObjectStore {
  readonly indexFile: string;
  readonly hasRepository: boolean;
  /** Identifies the worktree across `git worktree move`. Empty for the main worktree. */
  readonly worktreeId: string;

  private constructor(
    worktree: string,
    directory: string,
    { gitDir, commonDirectory }: GitDirectories,
    hasRepository: boolean,
  ) {
    const env = hasRepository ? {} : { GIT_DIR: gitDir, GIT_WORK_TREE: worktree };
    super(worktree, directory, join(commonDirectory, 'objects'), env);
    this.indexFile = join(gitDir, 'index');
    this.hasRepository = hasRepository;
    this.worktreeId = gitDir.slice(commonDirectory.length);
    fs.mkdirSync(join(directory, 'records'), { recursive: true, mode: 0o700 });
  }

  static open(worktree: string): SnapshotStore {
    const { root, gitDir, commonDirectory, error } = resolveLocation(worktree);
    if (error) throw new DeskError('conflict', error);
    const userDirectory = join(getUserDirectory(), 'objects', computeSha256(root).slice(0, 20));
    if (!gitDir || !commonDirectory)
      return new SnapshotStore(
        worktree,
        userDirectory,
        createSubstituteRepository(`${userDirectory}.git`),
        false,
      );
    // Work that was taken before `git init` still needs its objects.
    const directory = fs.existsSync(userDirectory) ? userDirectory : join(commonDirectory, STORE_DIRECTORY);
    return new SnapshotStore(worktree, directory, { gitDir, commonDirectory }, true);
  }

  /** For the submodule or nested repository at `path`. It shares this store's directory. */
  openNested(path: string): SnapshotStore | undefined {
    const worktree = join(this.worktree, path);
    const directories = inspectWorktree(worktree);
    if (!directories || 'error' in directories) return undefined;
    return new SnapshotStore(worktree, this.directory, directories, true);
  }

  saveRecord<Kind extends keyof StoredRecords>(kind: Kind, record: StoredRecords[Kind]): string {
    const json = JSON.stringify(record);
    const id = computeSha256(json);
    fs.writeFileSync(this.#getRecordPath(kind, id), json);
    this.#pruneDaily().catch(() => {});
    return id;
  }

  /** Undefined unless this machine saved it, so that neither a team server nor an imported desk can invent one. */
  loadRecord<Kind extends keyof StoredRecords>(
    kind: Kind,
    id: string | null,
  ): StoredRecords[Kind] | undefined {
    if (!id || !/^[\da-f]{64}$/.test(id)) return undefined;
    const path = this.#getRecordPath(kind, id);
    const json = fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : '';
    return computeSha256(json) === id ? JSON.parse(json) : undefined;
  }

  /** Git does not write an object that the repository has, but `git gc` deletes it there once it is unreferenced. */
  async retainObjects({ tree, commit, dirtyPaths }: Snapshot): Promise<void> {
    if (dirtyPaths.length === 0) return;
    const changes = await this.diffEntries(commit ?? (await this.resolveTree(null)), tree, {
      includesTrees: true,
    });
    const borrowed = [
      tree,
      ...[...changes.values()].flatMap(({ after }) =>
        after && after.mode !== GITLINK_MODE ? after.oid : [],
      ),
    ].filter((oid) => !fs.existsSync(join(this.directory, oid.slice(0, 2), oid.slice(2))));
    if (borrowed.length === 0) return;
    const packDirectory = join(this.directory, 'pack');
    fs.mkdirSync(packDirectory, { recursive: true });
    await this.readBytes(['pack-objects', '--quiet', '--window=0', join(packDirectory, 'pack')], {
      input: `${borrowed.join('\n')}\n`,
    });
  }

  /** Copies into the repository what it lacks of `tree`, given that it has all of `commit`. */
  async exportTree(tree: string, commit: string): Promise<void> {
    const input = `${tree}\n^${commit}^{tree}\n`;
    const pack = await this.readBytes(['pack-objects', '--quiet', '--revs', '--window=0', '--stdout'], {
      input,
    });
    await execGit(this.worktree, ['unpack-objects', '-q'], { input: pack });
  }

  #getRecordPath(kind: string, id: string): string {
    return join(this.directory, 'records', `${kind}-${id}.json`);
  }

  /** Git renews the modification time of each object that a snapshot writes again. */
  async #pruneDaily(): Promise<void> {
    const marker = join(this.directory, 'pruned');
    const prunedAt = fs.statSync(marker, { throwIfNoEntry: false })?.mtimeMs;
    if (prunedAt !== undefined && Date.now() - prunedAt < DAY_MS) return;
    fs.writeFileSync(marker, '');
    if (prunedAt === undefined) return;
    for (const name of await fs.promises.readdir(this.directory, { recursive: true })) {
      const path = join(this.directory, name);
      const stat = await fs.promises.stat(path).catch(() => undefined);
      // A temporary index carries its source's modification time, and a new change time.
      if (
        stat?.isFile() &&
        Date.now() - Math.max(stat.mtimeMs, name.startsWith('index-') ? stat.ctimeMs : 0) > RETENTION_MS
      )
        await fs.promises.rm(path, { force: true });
    }
  }
}
