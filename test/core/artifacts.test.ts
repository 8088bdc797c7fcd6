import { readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { fetchAllPages } from '../support/pagination.ts';

const sendArtifacts = (desk, artifacts) =>
  desk.person.call('handoff_send', createBrief('coder', { artifacts }));

test('a pinned file is read by lines from another worktree after it was changed or deleted', async () => {
  const desk = createTestDesk({ 'a.txt': 'one\ntwo\nthree\n' });
  const linked = join(createScratchDirectory(), 'linked');
  desk.git('worktree', 'add', '--quiet', linked);
  const coder = desk.lane('coder', { cwd: linked });
  await sendArtifacts(desk, `${desk.path('a.txt')}:2`);
  expect(await coder('get', { id: 'a-1' })).toMatch(
    /^A-1 a\.txt:2 \(\d+ tokens?\), lines 2-2 of 3 as pinned:\ntwo\n/,
  );
  desk.write({ 'a.txt': 'one\nTWO\nthree\n' });
  expect(await coder('get', { id: 'A-1', lines: '1-2' })).toMatch(/live file has changed[^]*\none\ntwo\n/);
  rmSync(desk.path('a.txt'));
  expect(await coder('get', { id: 'A-1', lines: '3' })).toMatch(/was deleted[^]*\nthree\n/);
  expect((await desk.person.get('handoffs', 'H-1')).artifacts[0].live).toBe('deleted');
});

test('a file reads and searches the same in any encoding, and with any script in its name', async () => {
  const text = '\uFEFFfirst\r\nGrüße 世界\r\n';
  const files = {
    'plain.txt': 'first\nGrüße 世界\n',
    'with bom.txt': text,
    '文書/little.txt': Buffer.from(text, 'utf16le'),
    'مِلَف big.txt': Buffer.from(text, 'utf16le').swap16(),
  };
  const desk = createTestDesk(files);
  await sendArtifacts(
    desk,
    Object.keys(files).map((name) => `${name}:2`),
  );
  for (const id of ['A-1', 'A-2', 'A-3', 'A-4'])
    expect((await desk.person.get('artifacts', id)).content.trim()).toBe('Grüße 世界');
  const { items } = await desk.person.call('search', { query: '世界' });
  expect(items.map(({ line, snippet }) => [line, snippet])).toEqual(Array(4).fill([2, 'Grüße 世界']));
});

test('binary files, secrets and URLs are pointers, and nothing of them is stored', async () => {
  const key = `-----BEGIN ${'PRIVATE'} KEY-----\nMIIEvQIBADANBg\n`;
  const desk = createTestDesk({
    'logo.png': Buffer.from([137, 80, 0, 0]),
    '.env': 'A=hunter2',
    'notes.txt': key,
  });
  await sendArtifacts(desk, ['logo.png', '.env', 'notes.txt', 'https://example.com/a:1']);
  const { items } = await desk.person.list('artifacts');
  expect(items.map(({ kind }) => kind).reverse()).toEqual(['binary', 'secret', 'secret', 'url']);
  expect(readdirSync(desk.path('.git/handoff-desk'))).not.toContain('blobs');
  await expect(sendArtifacts(desk, 'command:workbench.action.quit')).rejects.toThrow('http or https');
});

test.skipIf(process.platform === 'win32')(
  'a symbolic link cannot escape the repository or bypass the secret filter',
  async () => {
    const desk = createTestDesk({ '.env': 'A=hunter2' });
    const outside = createScratchDirectory();
    writeFileSync(join(outside, 'private.txt'), 'private');
    symlinkSync(outside, desk.path('out'));
    symlinkSync('.env', desk.path('harmless.txt'));
    symlinkSync('.git/config', desk.path('config.txt'));
    await expect(sendArtifacts(desk, 'out/private.txt')).rejects.toThrow('outside the repository');
    await expect(sendArtifacts(desk, 'config.txt')).rejects.toThrow('belongs to git');
    await sendArtifacts(desk, 'harmless.txt');
    expect((await desk.person.get('artifacts', 'A-1')).content).toBeNull();
  },
);

test('a file of 50 MB is pinned and searched, and a larger one is refused', async () => {
  const desk = createTestDesk();
  const line = 'the same words fill every line of this very long log\n';
  const text = `${line.repeat(Math.floor(50_000_000 / line.length))}zeppelin\n`;
  desk.write({ 'big.log': text, 'bigger.log': text + line.repeat(60_000) });
  await sendArtifacts(desk, 'big.log');
  const [hit] = (await desk.person.call('search', { query: 'zeppelin' })).items;
  expect((await desk.person.call('get', { id: hit.id, lines: String(hit.line) })).content).toBe('zeppelin\n');
  await expect(sendArtifacts(desk, 'bigger.log')).rejects.toThrow('over 50 MB');
});

test('pages of any text stay within 10,000 bytes and add up to the original', async () => {
  const desk = createTestDesk();
  const fragment = fc.tuple(
    fc.constantFrom('a', '界', '🙂', 'word ', 'line\n', '\n', 'cursor: x\n'),
    fc.nat(4000),
  );
  await fc.assert(
    fc.property(fc.array(fragment, { maxLength: 6 }), async (fragments) => {
      const text = `start${fragments.map(([unit, count]) => unit.repeat(count)).join('')}end`;
      const [id] = (await desk.lane('writer')('record', { kind: 'note', text })).split(' ');
      const reader = desk.lane('reader');
      for (const page of await fetchAllPages(reader, 'get', { id }))
        expect(Buffer.byteLength(page)).toBeLessThanOrEqual(10_000);
      let fullText = '';
      for (let cursor, isFirst = true; isFirst || cursor; isFirst = false) {
        const reply = await reader.client.reply('get', { id, cursor });
        fullText += reply.data.content;
        ({ cursor } = reply);
      }
      expect(fullText).toBe(text);
    }),
    { numRuns: 30 },
  );
});
