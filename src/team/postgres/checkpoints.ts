import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { DeskError } from '../../protocol/errors.ts';
import type { Checkpoint } from '../../store/storage.ts';
import type { PostgresDatabase } from './database.ts';
import { createLeaseLostError, type Lease } from './lease.ts';
import { FENCE_SQL } from './schema.ts';

// An image is gzipped, on another thread: reading it whole from the database took most of a takeover.
// Gzip's checksum also shows a part that is missing or damaged.

/** In parts, so that no statement is large enough to hold up the appends beside it. */
const PART_BYTES = 2 ** 20;

const [gzip, gunzip] = [promisify(zlib.gzip), promisify(zlib.gunzip)];

export function createDamageError(subject: string): DeskError {
  return new DeskError(
    'storage',
    `This desk's ${subject} in the database is damaged, and was left as it is. Restore the database from a backup.`,
  );
}

/** The parts are unused until one statement names them and drops what they replace. */
export async function writePostgresCheckpoint(
  database: PostgresDatabase,
  lease: Lease,
  { seq, image }: Checkpoint,
): Promise<void> {
  const { desk, epoch } = lease;
  const runFenced = async (sql: string, ...values: (number | Uint8Array)[]) => {
    const rows = await database.queryWithRetry(
      `WITH fence AS (${FENCE_SQL})${sql}`,
      desk,
      epoch,
      seq,
      ...values,
    );
    if (rows.length === 0) throw createLeaseLostError();
  };
  const compressed = await gzip(image, { level: zlib.constants.Z_BEST_SPEED, chunkSize: PART_BYTES });
  for (let start = 0; start < compressed.length; start += PART_BYTES) {
    await runFenced(
      `INSERT INTO handoff_desk.checkpoint_parts SELECT desk, epoch, $3, $4, $5 FROM fence
       ON CONFLICT(desk, epoch, seq, start) DO UPDATE SET content=excluded.content RETURNING 1`,
      start,
      compressed.subarray(start, start + PART_BYTES),
    );
  }
  // Record `seq` itself stays, because an append checks for the one before it.
  await runFenced(
    `, records AS (DELETE FROM handoff_desk.journal j USING fence WHERE j.desk=fence.desk AND seq<$3),
     parts AS (DELETE FROM handoff_desk.checkpoint_parts p USING fence
       WHERE p.desk=fence.desk AND ((p.epoch, seq)<($2, $3) OR (p.epoch, seq)=($2, $3) AND start>=$5))
     INSERT INTO handoff_desk.checkpoints SELECT desk, epoch, $3, $4 FROM fence
     ON CONFLICT(desk) DO UPDATE SET epoch=$2, seq=$3, bytes=$4 RETURNING 1`,
    image.length,
    compressed.length,
  );
}

/** One statement, so the parts are those of one checkpoint even if a successor is replacing it. */
export async function readPostgresCheckpoint(
  database: PostgresDatabase,
  desk: string,
): Promise<Checkpoint | undefined> {
  const parts = await database.queryWithRetry<{ seq: number; bytes: number; content: Buffer | null }>(
    `SELECT seq::float8, bytes, content FROM handoff_desk.checkpoints
     LEFT JOIN handoff_desk.checkpoint_parts USING(desk, epoch, seq) WHERE desk=$1 ORDER BY start`,
    desk,
  );
  const [head] = parts;
  if (!head) return undefined;
  const compressed = Buffer.concat(parts.flatMap(({ content }) => content ?? []));
  const image = await gunzip(compressed, { chunkSize: head.bytes + zlib.constants.Z_MIN_CHUNK }).catch(
    () => undefined,
  );
  if (image?.length !== head.bytes) throw createDamageError('checkpoint');
  return { seq: head.seq, image };
}
