import { computeSha256 } from '../../common/sha256.ts';
import { DeskError } from '../../protocol/errors.ts';
import { validateHash, type Blobs } from '../../store/storage.ts';
import type { PostgresDatabase } from './database.ts';

/** Each desk has its own copies, so that a hash gives no access to another desk. They never change, and need no lease. */
export class PostgresBlobs implements Blobs {
  readonly #database: PostgresDatabase;
  readonly #desk: string;

  constructor(database: PostgresDatabase, desk: string) {
    this.#database = database;
    this.#desk = desk;
  }

  async put(bytes: Uint8Array): Promise<string> {
    const hash = computeSha256(bytes);
    await this.#database.queryWithRetry(
      `INSERT INTO handoff_desk.blobs VALUES($1,$2,$3)
       ON CONFLICT(desk, hash) DO UPDATE SET content=excluded.content WHERE blobs.content<>excluded.content`,
      this.#desk,
      hash,
      bytes,
    );
    return hash;
  }

  async get(hash: string): Promise<Buffer> {
    const sql = 'SELECT content FROM handoff_desk.blobs WHERE desk=$1 AND hash=$2';
    const [row] = await this.#database.queryWithRetry<{ content: Buffer }>(
      sql,
      this.#desk,
      validateHash(hash),
    );
    if (row && computeSha256(row.content) === hash) return row.content;
    const problem = row ? 'damaged' : 'missing';
    throw new DeskError('not_found', `The stored copy (${hash}) is ${problem}. Link the file again.`);
  }

  async has(hash: string): Promise<boolean> {
    const sql = 'SELECT 1 FROM handoff_desk.blobs WHERE desk=$1 AND hash=$2';
    return (await this.#database.queryWithRetry(sql, this.#desk, validateHash(hash))).length > 0;
  }
}
