import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';

const TAG = 'parameter';

describe('arguments that a client folded into a text', () => {
  test('are refused by name, in each markup', async () => {
    const desk = createTestDesk();
    const planner = await desk.agent('planner');
    const endings = [
      `</boundaries>\n<${TAG} name="after">["H-1"]</${TAG}>\n<${TAG} name="effort">deep`,
      `</x:${TAG}>\n<x:${TAG} name="after">["H-1"]</x:${TAG}><x:${TAG} name='effort'>deep`,
      `\n<${TAG}=after>\n["H-1"]\n</${TAG}>\n<${TAG}=effort>deep`,
      '</boundaries>\n<after>["H-1"]</after>\n<effort>deep</effort>\n</invoke>',
      '</arg_value><arg_key>after</arg_key><arg_value>H-1</arg_value><arg_key>effort</arg_key>',
    ];
    for (const ending of endings) {
      const input = createBrief('shipper', { boundaries: `Staging only.${ending}`, after: [] });
      await expect(planner('handoff_send', input)).rejects.toThrow(
        'the text of boundaries contains tool-call markup that swallowed these arguments: after, effort.',
      );
    }
    const summary = `Done.</summary><${TAG} name="status">done`;
    await expect(planner('handoff_return', { id: 'H-1', summary })).rejects.toThrow('arguments: status.');
    const findings = [{ severity: 'low', title: 'Slow', detail: 'Quadratic.</detail><fix>Sort first' }];
    await expect(planner('review', { findings })).rejects.toThrow(/text of detail .* arguments: fix\./);
    expect((await desk.person.list('handoffs')).items).toEqual([]);
  });

  test('are not confused with text about markup', async () => {
    const desk = createTestDesk();
    const texts = [
      `The client sends \`<${TAG} name="after">\` as text.`,
      `Example:\n\`\`\`\n</objective>\n<${TAG} name="after">H-1\n\`\`\``,
      `Add <${TAG} name="timeout">5</${TAG}> to services.xml.`,
      'Parse <objective>a</objective><context>b</context> and <p>c</p><task>d</task>.',
    ];
    for (const [index, objective] of texts.entries()) {
      await desk.lane('planner')('handoff_send', createBrief('coder', { objective }));
      expect(await desk.person.text('get', { id: `H-${index + 1}` })).toContain(objective);
    }
  });
});

describe('placeholders in optional arguments', () => {
  const PLACEHOLDERS = { string: '', integer: 0, number: 0, boolean: false, array: [], object: {} };
  const definition = { name: 'one', nodes: [{ id: 'step', type: 'task', ...createBrief('coder') }] };
  const CALLS = [
    ['join', {}],
    ['handoff_send', createBrief(['coder'])],
    ['handoff_take', {}],
    ['record', { kind: 'blocker', text: 'Which database?' }],
    ['record', { kind: 'check', text: 'npm test: passed' }],
    ['record', { kind: 'check', text: 'npm test: failed' }],
    ['review', { subject: 'coder', findings: [{ severity: 'low', title: 'No tests' }] }],
    ['search', { query: 'database' }],
    ['claim', { paths: ['a.js'] }],
    ['workflow', { action: 'format' }],
    ['workflow', { action: 'save', definition }],
    ['schedule', { action: 'save', cron: '0 9 1 1 *', timezone: 'UTC', event: 'yearly' }],
    ['schedule', { action: 'delete', id: 'S-1' }],
    ['get', { id: 'H-1' }],
    ['list', { kind: 'handoffs' }],
    ['wait', { seconds: 0 }],
    ['handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' }],
    ['update', { id: 'H-2', status: 'cancelled' }],
  ];

  function fillPlaceholders({ properties }, input) {
    const fill = ([name, schema]) => {
      if (!(name in input)) return [name, PLACEHOLDERS[schema.type]];
      const isObjectList = schema.items?.type === 'object';
      return [
        name,
        isObjectList ? input[name].map((item) => fillPlaceholders(schema.items, item)) : input[name],
      ];
    };
    return Object.fromEntries(Object.entries(properties).map(fill));
  }

  async function collectReplies(isFilled) {
    const desk = createTestDesk({ 'a.js': 'a\n' });
    await desk.person.call('handoff_send', createBrief('coder'));
    const coder = await desk.agent('coder');
    const { tools } = await coder.client.listTools();
    expect(new Set(CALLS.map(([name]) => name))).toEqual(new Set(tools.map(({ name }) => name)));
    const replies = [];
    for (const [name, input] of CALLS) {
      const { inputSchema } = tools.find((tool) => tool.name === name);
      replies.push(await coder(name, isFilled ? fillPlaceholders(inputSchema, input) : input));
    }
    return replies.map((reply) =>
      reply.replaceAll(desk.root, '').replace(/\b[\da-f]{7,}\b|\d+ ?s ago|just now/g, ''),
    );
  }

  test('give the reply of a call without them, in every tool', async () => {
    expect(await collectReplies(true)).toEqual(await collectReplies(false));
  });

  test('keep their meaning where they have one', async () => {
    const desk = createTestDesk();
    const coder = desk.lane('coder');
    const note = { kind: 'note', key: 'plan', text: 'none', expect: 0, task: 'none' };
    expect(await coder('record', note)).toMatch(/^R-1 note plan v1/);
    expect(await coder('get', { id: 'R-1' })).toMatch(/^none$/m);
    await expect(coder('record', note)).rejects.toThrow('plan is not at v0');
    await expect(coder('search', { query: 'plan', limit: 101 })).rejects.toThrow('at most 100');
    await expect(desk.person.call('accept', { id: 'H-1', revision: 0 })).rejects.toThrow('at least 1');
  });
});

describe('paths as agents write them in chat', () => {
  const FILES = {
    'src/my file.js': 'one\ntwo\nthree\n',
    '@types/a.d.ts': 'scoped\n',
    'types/a.d.ts': 'plain\n',
  };

  test('mean the plain path in every argument', async () => {
    const desk = createTestDesk(FILES);
    const [api, ui] = [desk.lane('api'), desk.lane('ui')];
    await api('claim', { paths: ['src/my file.js'] });
    const spellings = [
      '@src/my file.js',
      '@src/my\\ file.js',
      '@"src/my file.js"',
      '`@./src/my file.js`',
      `@${desk.root}/src/my file.js`,
      '#file:src/my file.js',
      '[my file.js](src/my%20file.js)',
      `[my file.js](<${desk.root}/src/my file.js>)`,
    ];
    for (const path of spellings) {
      const { items, overlaps } = await ui.client.call('claim', { paths: [path] });
      expect([items[0].pattern, overlaps[0]?.lane], path).toEqual(['src/my file.js', 'api']);
      await ui('handoff_send', createBrief('api', { artifacts: [path] }));
      await ui('review', {
        subject: 'api',
        findings: [{ severity: 'low', title: 'Odd', file: path, line: 2 }],
      });
    }
    expect((await desk.person.list('findings')).items).toMatchObject([{ file: 'src/my file.js', line: 2 }]);
    const { items } = await desk.person.list('artifacts');
    expect(new Set(items.map(({ target }) => target))).toEqual(new Set(['src/my file.js']));
    expect(await desk.person.text('get', { id: 'H-1', key: '@src/my file.js' })).toContain('three');
    expect(await ui('join', { worktree: `@${desk.root}` })).toContain('ui');
  });

  test('keep their lines, and an @ that belongs to the name', async () => {
    const desk = createTestDesk(FILES);
    const readLinked = async (path) => {
      await desk.lane('ui')('handoff_send', createBrief('api', { artifacts: [path] }));
      const [{ id }] = (await desk.person.list('artifacts')).items;
      return desk.person.text('get', { id });
    };
    expect(await readLinked('@types/a.d.ts')).toContain('scoped');
    expect(await readLinked('@@types/a.d.ts:1')).toContain('scoped');
    const suffixes = fc.constantFrom('#2-3', '#L2-3', '#L2-L3', ':2-3', ' (lines 2-3)');
    const property = fc.property(fc.constantFrom('@', '#file:', ''), suffixes, async (prefix, suffix) => {
      const text = await readLinked(`${prefix}src/my file.js${suffix}`);
      expect([text.includes('one\n'), text.includes('two\nthree')]).toEqual([false, true]);
    });
    await fc.assert(property, { numRuns: 20 });
  });
});

describe("a product's name", () => {
  test("reaches that product's default lane", async () => {
    const desk = createTestDesk();
    const names = ['Claude Code', 'OpenAI Codex', 'GitHub Copilot', 'Copilot CLI', 'Gemini CLI', 'Cursor'];
    await desk.person.call('handoff_send', createBrief(names));
    const { items } = await desk.person.list('handoffs');
    expect(items.map(({ to }) => to).toReversed()).toEqual([
      'claude',
      'codex',
      'copilot',
      'gemini',
      'cursor',
    ]);
    await desk.lane('planner')('record', { kind: 'message', to: 'claude_code', text: 'Use v2.' });
    const claude = await desk.agent('', { product: 'claude-code' });
    expect(await claude('wait', { seconds: 0 })).toContain('Use v2.');
    expect(await claude('handoff_take', { lane: 'Claude Code' })).toMatch(/^H-1 taken by claude\b/);
    await desk.person.call('lane_rename', { name: 'Claude Code', to: 'api' });
    expect(await desk.lane('planner')('handoff_send', createBrief('Claude Code'))).toContain('to api');
  });

  test('is not the lane of an agent in a worktree with a similar name', async () => {
    const desk = createTestDesk({ 'a.js': 'a\n' });
    const cwd = join(desk.root, '..', 'cli');
    desk.git('worktree', 'add', '-qb', 'cli', cwd);
    const gemini = await desk.agent('', { product: 'gemini-cli-mcp-client', cwd });
    expect(await gemini('handoff_send', createBrief('Gemini CLI'))).toMatch(
      /^H-1 sent by gemini-cli-2 to gemini:/,
    );
  });
});
