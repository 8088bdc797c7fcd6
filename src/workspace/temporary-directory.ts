import fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export async function withTemporaryDirectory<Result>(
  callback: (directory: string) => Promise<Result>,
): Promise<Result> {
  const directory = await fs.mkdtemp(join(tmpdir(), 'handoff-desk-'));
  try {
    return await callback(directory);
  } finally {
    await fs.rm(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}
