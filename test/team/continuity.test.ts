import { expect, test } from 'vitest';
import { prepareContinuation, storeContinuation } from '../../src/agents/continuation.ts';
import { prepareMerge, signOffAndMerge } from '../../src/merge/index.ts';
import { GITHUB_TOKEN } from '../support/credentials.ts';
import { createBrief } from '../support/desk.ts';
import { openRepository } from '../support/repository.ts';
import { claude, createStalledTranscript } from '../support/transcripts.ts';
import { setGitIdentity, createLaneWorktree, readRepositoryFile } from '../support/worktrees.ts';
import { useTeam } from './support/team.ts';

const team = useTeam();
const FILES = { 'src/links.ts': 'before\n' };

test("a conversation is continued with the text and the diff from the person's own machine", async () => {
  const desk = await team.newDesk();
  const [mine, other] = [await desk.machine('reviewer', FILES), await desk.machine('reader', FILES)];
  mine.write({ 'src/links.ts': 'expiresAt\n' });
  const conversation = {
    product: 'claude',
    worktree: mine.root,
    ...claude.save(mine.root, createStalledTranscript(mine.root)),
  };
  const prepared = await prepareContinuation(mine.person, conversation);
  expect((await other.person.list('artifacts')).items).toEqual([]);
  await storeContinuation(mine.person, prepared, prepared.brief, 'codex');
  expect(await other.person.text('search', { query: 'zebra42' })).toContain('A-1');
  expect(await other.person.text('get', { id: 'D-1', key: '*' })).toContain('+expiresAt');
  const listOpenWork = async ({ person }) => (await person.call('open_work', {})).items;
  expect(await listOpenWork(mine)).toMatchObject([{ id: 'codex', worktree: mine.root }]);
  const [{ worktree }] = await listOpenWork(other);
  expect(worktree.replace(/@\w+:/, ' ')).toBe(`${mine.name} ${mine.root}`);
});

test('a branch is merged on the machine that has its worktree, and on no other', async () => {
  const desk = await team.newDesk();
  const [mine, other] = [
    setGitIdentity(await desk.machine('reviewer', FILES)),
    await desk.machine('reviewer', FILES),
  ];
  const worktree = await createLaneWorktree(mine, 'api');
  await mine.person.call('place_lane', { id: 'api', worktree: worktree.root });
  await mine.person.call('handoff_send', createBrief('api'));
  const api = await mine.agent('api', { cwd: worktree.root });
  await api('handoff_take');
  worktree.write({ 'src/links.ts': 'after\n' });
  await api('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  await expect(prepareMerge(other.person, 'H-1')).rejects.toThrow('is not on this machine');
  await signOffAndMerge(mine.person, await prepareMerge(mine.person, 'H-1'));
  expect(readRepositoryFile(mine, 'src/links.ts')).toBe('after\n');
  expect(await other.person.get('handoffs', 'H-1')).toMatchObject({ isSignedOff: true });
});

test('a lane follows git worktree move, and no credential reaches a teammate', async () => {
  const desk = await team.newDesk();
  const [mine, other] = [await desk.machine('reviewer', FILES), await desk.machine('reader', FILES)];
  const { root } = await createLaneWorktree(mine, 'api');
  const api = await mine.agent('api', { cwd: root });
  const artifacts = [`https://bot:${GITHUB_TOKEN}@example.com/report`];
  await mine.person.call('handoff_send', createBrief('api', { sources: `Use ${GITHUB_TOKEN}`, artifacts }));
  await api('handoff_take');
  const moved = openRepository(`${root}-moved`);
  mine.git('worktree', 'move', root, moved.root);
  expect((await mine.person.list('lanes')).items).toMatchObject([{ id: 'api', worktree: moved.root }]);

  moved.write({ 'src/links.ts': `${GITHUB_TOKEN}\n` });
  expect(await api('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' })).toContain(
    'src/links.ts:1',
  );
  for (const input of [{ id: 'H-1' }, { id: 'A-1' }, { id: 'D-1', key: '*' }]) {
    const text = await other.person.text('get', input);
    expect([text.includes('[masked:'), text.includes(GITHUB_TOKEN)]).toEqual([true, false]);
  }
  expect((await mine.person.list('lanes')).items).toMatchObject([{ worktree: moved.root }]);
});
