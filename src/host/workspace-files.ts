import fs from 'node:fs';
import { join } from 'node:path';
import { hasErrorCode } from '../common/errors.ts';
import { DESK_DIRECTORY, getDeskDirectory } from '../protocol/desk-directory.ts';
import { readImageHeader, STATE_FILE } from '../store/local/checkpoints.ts';
import { ensureDeskDirectory, renameWithRetry } from '../store/local/file-system.ts';
import { listSegments } from '../store/local/segments.ts';
import { isAnyStashed } from '../workspace/stash.ts';

/** The files in the workspace's `.handoff-desk`, which tools read. All are derived from the desk's storage. */
export class WorkspaceFiles {
  readonly directory: string;
  readonly #root: string;
  readonly #storageDirectory: string;

  constructor(root: string, storageDirectory: string) {
    this.#root = root;
    this.#storageDirectory = storageDirectory;
    this.directory = getDeskDirectory(root);
  }

  /** Copies the latest checkpoint to `state.db`. */
  async updateStateFile(): Promise<void> {
    const [checkpoint, copy] = [join(this.#storageDirectory, STATE_FILE), join(this.directory, STATE_FILE)];
    // Beside a journal, `state.db` is a desk's own checkpoint: this one's without git, or one that is yet to be moved.
    if (checkpoint === copy || !fs.existsSync(checkpoint) || listSegments(this.directory).length > 0) return;
    const isFile = fs.lstatSync(copy, { throwIfNoEntry: false })?.isFile();
    // The header holds a checksum of the whole file.
    if (isFile && readImageHeader(copy).equals(readImageHeader(checkpoint))) return;
    await this.replaceFile(STATE_FILE, (temporaryPath) =>
      fs.promises.copyFile(checkpoint, temporaryPath, fs.constants.COPYFILE_FICLONE),
    );
  }

  /** Atomically replaces the file `name` with what `writeTemporary` writes. */
  async replaceFile(name: string, writeTemporary: (path: string) => Promise<void>): Promise<void> {
    if (!fs.existsSync(this.#storageDirectory) || (await this.#isStashed(name))) return;
    // Outside the worktree, where a git command that is running could list it.
    const temporaryPath = join(this.#storageDirectory, `draft-copy-${name}`);
    const target = join(this.directory, name);
    try {
      fs.rmSync(temporaryPath, { force: true });
      await writeTemporary(temporaryPath);
      if (await this.#isStashed(name)) return;
      ensureDeskDirectory(this.directory);
      await renameWithRetry(temporaryPath, target);
    } catch (error) {
      if (!hasErrorCode(error, 'EXDEV')) throw error;
      const sameDevicePath = `${target}.draft`;
      fs.rmSync(sameDevicePath, { force: true });
      await fs.promises.copyFile(temporaryPath, sameDevicePath);
      await renameWithRetry(sameDevicePath, target);
    } finally {
      fs.rmSync(temporaryPath, { force: true });
    }
  }

  /** `git stash pop` refuses to overwrite a file, so one that `git stash --all` removed is left for it to restore. */
  async #isStashed(name: string): Promise<boolean> {
    const missing = ['.gitignore', name].filter((file) => !fs.existsSync(join(this.directory, file)));
    const paths = missing.map((file) => `${DESK_DIRECTORY}/${file}`);
    return paths.length > 0 && this.directory !== this.#storageDirectory && isAnyStashed(this.#root, paths);
  }
}
