import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { fetchAllPages } from '../support/pagination.ts';

async function createDeskWithNotes(...texts) {
  const desk = createTestDesk();
  for (const text of texts) await desk.lane('writer')('record', { kind: 'note', text });
  const find = async (query, rest = {}) =>
    (await desk.person.call('search', { query, ...rest })).items.map(({ id }) => id);
  return { desk, find };
}

test('search finds parts of identifiers, paths, accented words, Chinese and Japanese', async () => {
  const { find } = await createDeskWithNotes(
    'Call refreshToken() and parseHTTPResponse first',
    'The auth_service is down',
    'See src/billing/invoice.ts for more',
    'Un café très chaud',
    '用户登录失败时需要刷新令牌',
    'データベースの接続を確認してください',
  );
  const expected = {
    'R-1': ['token', 'refresh', 'refreshToken', 'REFRESHTOKEN', 'refresh_token', 'http', 'refre'],
    'R-2': ['auth', 'service', 'auth_service', 'authService'],
    'R-3': ['billing/invoice.ts', 'src\\billing', 'invoice', 'invoices'],
    'R-4': ['cafe', 'CAFÉ', 'cafe\u0301', 'tres'],
    'R-5': ['登录', '刷新令牌', '牌'],
    'R-6': ['データベース', '接続', '確認'],
  };
  for (const [id, queries] of Object.entries(expected))
    for (const query of queries) expect([query, await find(query)]).toEqual([query, [id]]);
});

test('search covers every kind, can be narrowed, and ranks the closest first', async () => {
  const { desk, find } = await createDeskWithNotes(
    `quince ${'other words '.repeat(100)}`,
    'quince quince jam',
  );
  desk.write({ 'jam.txt': 'quince' });
  expect(await find('quince')).toEqual(['R-2', 'R-1']);
  const lead = desk.lane('lead');
  await lead('record', { kind: 'task', text: 'Pick quince' });
  await lead('handoff_send', createBrief('coder', { output: 'quince', artifacts: 'jam.txt' }));
  await lead('review', { findings: [{ severity: 'low', title: 'Sour quince' }] });
  expect((await find('quince')).sort()).toEqual(['A-1', 'F-1', 'H-1', 'R-1', 'R-2', 'T-1']);
  expect((await find('quince', { within: 't-1' })).sort()).toEqual(['A-1', 'F-1', 'H-1', 'T-1']);
  expect(await find('quince', { within: 'Writer' })).toEqual(['R-2', 'R-1']);
});

test('a match in a heading comes first however old it is, and paging gives every match once', async () => {
  const { desk, find } = await createDeskWithNotes();
  const writer = desk.lane('writer');
  await writer('record', { kind: 'note', key: 'quince', text: 'quince quince quince' });
  for (let batch = 0; batch < 12; batch++) {
    const text = `quince and ${'many other words '.repeat(20)}`;
    await Promise.all(Array.from({ length: 50 }, () => writer('record', { kind: 'note', text })));
  }
  const ids = (await fetchAllPages(writer, 'search', { query: 'quince', limit: 50 }))
    .join('\n')
    .match(/^R-\d+/gm);
  expect([ids.length, new Set(ids).size]).toEqual([601, 601]);
  expect((await find('quince'))[0]).toBe('R-1');
});

test('no query is a syntax error', async () => {
  const { find } = await createDeskWithNotes('this AND that');
  const syntax = fc.constantFrom(
    '"',
    '*',
    '(',
    ')',
    '-',
    '^',
    ':',
    ' AND ',
    ' OR ',
    'NOT ',
    'NEAR/3',
    'title:',
    "'",
    '\0',
    '%',
  );
  const query = fc.array(fc.oneof(syntax, fc.string({ unit: 'binary', maxLength: 6 })), {
    minLength: 1,
    maxLength: 30,
  });
  await fc.assert(
    fc.property(query, async (parts) => {
      fc.pre(parts.join('').trim() !== '');
      expect(await find(parts.join(''))).toBeInstanceOf(Array);
    }),
    { numRuns: 400 },
  );
  expect(await find('"this AND (')).toEqual(['R-1']);
});
