// Each test file gets a home directory of its own.

import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll } from 'vitest';
import { isolateHome } from './home.ts';

const scratch = realpathSync.native(mkdtempSync(join(tmpdir(), 'handoff-desk-')));
isolateHome(scratch);

// Tests and clients start the built program on `process.execPath`.
process.execPath = process.env['PROGRAM_NODE'] ?? process.execPath;

fc.configureGlobal({ seed: Number(process.env['SEED'] ?? 20_270_102) });

afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 10 }));
