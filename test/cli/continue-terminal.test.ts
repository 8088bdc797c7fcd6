import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { formatLaunchPrompt } from '../../src/agents/launch.ts';
import { createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { runInTerminal } from '../support/terminal.ts';
import { claude, createStalledTranscript } from '../support/transcripts.ts';
import { createLaneWorktree } from '../support/worktrees.ts';

const STUB_SCRIPT = `#!/bin/sh
printf '%s\\n' "$PWD" "$@" >"$0.started"
printf 'Codex asks: '
read -r code
exit "$code"
`;

/** A conversation that stalled in a linked worktree, and a stand-in for Codex that comes first on PATH. */
async function createStalledConversation(flags = '') {
  const desk = createTestDesk({ 'src/links.ts': 'before\n' });
  const worktree = await createLaneWorktree(desk, 'api');
  worktree.write({ 'src/links.ts': 'expiresAt\n' });
  claude.save(worktree.root, createStalledTranscript(worktree.root));
  const bin = createScratchDirectory();
  writeFileSync(join(bin, 'codex'), STUB_SCRIPT, { mode: 0o755 });
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}` };
  const terminal = runInTerminal(`continue last --in codex ${flags}`, { cwd: desk.path('src'), env });
  return { desk, worktree, terminal, started: () => readFileSync(join(bin, 'codex.started'), 'utf8') };
}

describe.runIf(process.platform === 'linux')('continue --in, on a terminal', () => {
  test("shows the draft, then gives the terminal to the agent in the conversation's worktree", async () => {
    const { desk, worktree, terminal, started } = await createStalledConversation(
      '--boundaries "Pas de migrations, né."',
    );
    await terminal.shows('BOUNDARIES\r\nPas de migrations, né.');
    await terminal.shows(`the uncommitted diff in ${worktree.root}: src/links.ts`);
    await terminal.answer('Continue in Codex? [y/N]', 'y');
    await terminal.shows('Codex asks: ');
    expect(started()).toBe(`${worktree.root}\n${formatLaunchPrompt('codex', 'H-1')}\n`);
    const codex = await desk.agent(undefined, { cwd: worktree.root });
    expect(await codex('handoff_take', { id: 'H-1', lane: 'codex' })).toContain('Pas de migrations, né.');
    expect(await codex('get', { id: 'D-1', key: '*' })).toContain('+expiresAt');
    await terminal.answer('Codex asks: ', '3');
    expect((await terminal.ended()).code).toBe(3);
  });

  test('stores and starts nothing after a no', async () => {
    const { desk, terminal, started } = await createStalledConversation();
    await terminal.answer('[y/N]', 'n');
    expect(await terminal.ended()).toEqual({
      code: 1,
      shown: expect.stringContaining('Nothing was changed'),
    });
    expect((await desk.person.list('artifacts')).items).toEqual([]);
    expect(started).toThrow('ENOENT');
  });

  test('with --no-start, prints the prompt for the lane that was named', async () => {
    const { worktree, terminal, started } = await createStalledConversation('--no-start --lane "Équipe B"');
    await terminal.answer('[y/N]', 'y');
    const advice = `Start Codex in ${worktree.root} with: ${formatLaunchPrompt('equipe-b', 'H-1')}`;
    expect(await terminal.ended()).toEqual({ code: 0, shown: expect.stringContaining(advice) });
    expect(started).toThrow('ENOENT');
  });
});
