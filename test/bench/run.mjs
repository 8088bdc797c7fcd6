// npm run bench -- [SECTION...] [--write]
// Each file in sections/ exports a `title` and a function that returns its rows.

import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { describeMachine, formatTable, writeFigures } from './report.mjs';

const options = { write: { type: 'boolean' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const sectionNames = readdirSync(new URL('sections', import.meta.url)).map((file) => basename(file, '.ts'));
const unknownNames = positionals.filter((name) => !sectionNames.includes(name));
if (unknownNames.length > 0) {
  console.error(
    `There is no section ${unknownNames.join(', ')}. The sections are ${sectionNames.join(', ')}.`,
  );
  process.exit(1);
}

// Seeding 100,000 handoffs takes minutes, so BENCH_KEEP can name a directory that keeps them between runs.
const cacheDirectory = process.env.BENCH_KEEP;
if (cacheDirectory) mkdirSync(cacheDirectory, { recursive: true });
const scratch = realpathSync.native(cacheDirectory ?? mkdtempSync(join(tmpdir(), 'handoff-desk-bench-')));
(await import('../support/home.ts')).isolateHome(scratch);
// In a large repository git would go on packing in the background, into the next measurement.
Object.assign(process.env, { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'gc.auto', GIT_CONFIG_VALUE_0: '0' });
// Loading these certificates would add 50 ms to every process, and so flatter each ratio to `node -e 0`.
delete process.env.NODE_EXTRA_CA_CERTS;
const { endSection } = await import('./desks.ts');
process.once('SIGINT', () => void endSection().then(() => process.exit(130)));

console.log(describeMachine());
for (const name of positionals.length > 0 ? positionals : sectionNames) {
  try {
    const section = await import(`./sections/${name}.ts`);
    console.log(`\n${section.title} (${name})\n`);
    const figures = formatTable(await section.default());
    console.log(figures);
    if (values.write) writeFigures(name, section.title, figures);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
  await endSection();
}
if (!cacheDirectory) rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
process.exit();
