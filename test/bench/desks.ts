import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { openTestDesk, createScratchDirectory, createToolCaller } from '../support/desk.ts';
import { createRepository } from '../support/repository.ts';
import { runInParallel } from './measurement.ts';
import { generateBrief } from './text.ts';

const LANES = ['planner', 'coder', 'reviewer', 'tester', 'api', 'web', 'docs', 'release'];

const RARE_ITEM_COUNT = 25;

const cleanups = [];

/** Runs when the section is over, the last one given first. */
export const onSectionEnd = (cleanup) => void cleanups.unshift(cleanup);

export async function endSection() {
  for (const cleanup of cleanups.splice(0)) await cleanup();
}

/** A directory that is removed when the section is over. */
export function createSectionDirectory() {
  const directory = createScratchDirectory();
  onSectionEnd(() => rmSync(directory, { recursive: true, force: true, maxRetries: 10 }));
  return directory;
}

export function createEmptyDesk(files = {}) {
  const repository = createRepository(join(createSectionDirectory(), 'repository'), files);
  return { ...repository, ...openTestDesk(repository.root, onSectionEnd) };
}

/** Any stdio MCP server that Node runs, as a function like a desk's `agent`. */
export async function connectServer(args, options = {}) {
  const client = new Client({ name: 'bench', version: '1' });
  onSectionEnd(() => client.close());
  const transport = { command: process.execPath, args, stderr: 'ignore' as const, ...options };
  await client.connect(new StdioClientTransport(transport));
  return createToolCaller(client);
}

/** Eight lanes send to one another and the person accepts nine in ten. Notes, decisions and findings go between. */
export async function seedDesk(desk, handoffs) {
  const lanes = LANES.map((name) => desk.lane(name));
  for (const lane of lanes) await lane('join');
  // The oldest few have a lane, a status, a task and a word of their own, so that any desk has as many of those.
  const rare = desk.lane('rare');
  await rare('record', { kind: 'task', text: 'A task of long ago' });
  for (let index = 0; index < RARE_ITEM_COUNT; index++) {
    await rare('handoff_send', { to: 'seldom', ...generateBrief(index), sources: 'Zanzibar' });
    await desk.person.call('reject', { id: `H-${index + 1}`, reason: 'Not now.' });
    await rare('record', { kind: 'dead_end', text: `Zanzibar ${index}` });
  }
  await runInParallel(handoffs - RARE_ITEM_COUNT, 32, async (count) => {
    const index = RARE_ITEM_COUNT + count;
    const lane = lanes[index % LANES.length];
    const brief = generateBrief(index);
    const sent = await lane('handoff_send', { to: LANES[(index + 1) % LANES.length], ...brief });
    if (index % 10) await desk.person.call('accept', { id: sent.split(' ')[0] });
    if (index % 21 === 0) await lane('record', { kind: 'note', key: `plan/${index}`, text: brief.objective });
    if (index % 41 === 0) await lane('record', { kind: 'decision', text: brief.objective });
    if (index % 43 === 0) await lane('review', { findings: [{ severity: 'low', title: brief.objective }] });
  });
}

/** A desk with this many handoffs and no host running. It is filled once, and put back for each section. */
export async function openSeededDesk(handoffs) {
  const root = join(process.env['TEST_SCRATCH'], `desk-of-${handoffs}`);
  const [directory, seededDirectory] = [join(root, '.git', 'handoff-desk'), `${root}.filled`];
  if (!existsSync(root)) createRepository(root, { 'README.md': 'A repository to measure in.\n' });
  const desk = openTestDesk(root, onSectionEnd);
  rmSync(directory, { recursive: true, force: true });
  if (!existsSync(seededDirectory)) {
    await seedDesk(desk, handoffs);
    await desk.stopHost('SIGTERM');
    renameSync(directory, seededDirectory);
  }
  cpSync(seededDirectory, directory, { recursive: true });
  return desk;
}
