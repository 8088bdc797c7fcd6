import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { listDirectory, syncDirectory } from '../../common/directories.ts';
import { hasErrorCode, getErrorMessage } from '../../common/errors.ts';
import { computeSha256 } from '../../common/sha256.ts';
import { DeskError } from '../../protocol/errors.ts';
import { validateHash, type Blobs } from '../storage.ts';
import {
  ensureDeskDirectory,
  ensureDirectory,
  renameWithRetry,
  quarantineFile,
  writeFileDurably,
} from './file-system.ts';

export class LocalBlobs implements Blobs {
  readonly #deskDirectory: string;
  readonly #directory: string;
  readonly #temporaryPrefix = `draft-${randomUUID()}`;
  #temporaryFileCount = 0;

  constructor(deskDirectory: string) {
    this.#deskDirectory = deskDirectory;
    this.#directory = join(deskDirectory, 'blobs');
  }

  async put(bytes: Uint8Array): Promise<string> {
    const hash = computeSha256(bytes);
    try {
      if (!(await this.#read(hash))?.equals(bytes)) await this.#write(hash, bytes);
      // Also for an existing file, whose writer may have exited before this sync.
      syncDirectory(this.#directory);
    } catch (error) {
      throw new DeskError(
        'storage',
        `Nothing was saved: a file could not be stored (${getErrorMessage(error)}).`,
      );
    }
    return hash;
  }

  async get(hash: string): Promise<Buffer> {
    const bytes = await this.#read(hash);
    if (bytes && computeSha256(bytes) === hash) return bytes;
    const problem = bytes ? `damaged. ${quarantineFile(this.#getPath(hash))}` : 'missing.';
    throw new DeskError('not_found', `The stored copy (blobs/${hash}) is ${problem} Link the file again.`);
  }

  async has(hash: string): Promise<boolean> {
    return fs.existsSync(this.#getPath(hash));
  }

  /** Removes the temporary files that other hosts left when they exited. */
  removeTemporaryFiles(): void {
    for (const name of listDirectory(this.#deskDirectory)) {
      if (/^draft-.*\.blob$/.test(name) && !name.startsWith(this.#temporaryPrefix))
        fs.rmSync(join(this.#deskDirectory, name), { force: true });
    }
  }

  async #write(hash: string, bytes: Uint8Array): Promise<void> {
    ensureDeskDirectory(this.#deskDirectory);
    ensureDirectory(this.#directory);
    const temporaryPath = join(
      this.#deskDirectory,
      `${this.#temporaryPrefix}-${this.#temporaryFileCount++}.blob`,
    );
    try {
      await writeFileDurably(temporaryPath, bytes);
      await renameWithRetry(temporaryPath, this.#getPath(hash));
    } catch (error) {
      fs.rmSync(temporaryPath, { force: true });
      throw error;
    }
  }

  async #read(hash: string): Promise<Buffer | undefined> {
    try {
      return await fs.promises.readFile(this.#getPath(hash), {
        flag: fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW,
      });
    } catch (error) {
      if (hasErrorCode(error, 'ENOENT', 'ELOOP')) return undefined;
      throw error;
    }
  }

  #getPath(hash: string): string {
    return join(this.#directory, validateHash(hash));
  }
}
