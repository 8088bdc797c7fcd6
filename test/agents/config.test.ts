import * as fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { listUserOwnedPaths, addDeskEntries, removeDeskEntries } from '../../src/agents/config/edit.ts';

const server = { command: '/bin/handoff-desk', args: ['mcp'] };
const hook = { command: 'handoff-desk hook a Stop' };
const file = {
  format: 'json',
  entries: [
    { kind: 'server', path: ['mcpServers', 'handoffs'], value: server },
    { kind: 'items', path: ['hooks', 'Stop'], value: [hook] },
  ],
};

const idleHook = { command: 'handoff-desk hook a idle' };
const groupedFile = {
  format: 'json',
  entries: [file.entries[0], { kind: 'hooks', path: ['hooks', 'Stop'], value: { hooks: [hook, idleHook] } }],
};

const whitespace = fc.constantFrom('', ' ', '\n  ', ' // a, comment\n', ' /* b, ] */ ', '\n\n\t');
const createContainerArbitrary = (open, close, members) =>
  fc
    .tuple(members, fc.iterator(whitespace, { minLength: Infinity }), fc.boolean())
    .map(([items, gaps, trailing]) => {
      if (items.length === 0) return open + close;
      const nextGap = () => gaps.next().value;
      const body = items.map((item) => nextGap() + item + nextGap()).join(',');
      return open + body + (trailing ? `,${nextGap()}` : '') + close;
    });
const createObjectArbitrary = (members) =>
  createContainerArbitrary(
    '{',
    '}',
    fc
      .record(members, { requiredKeys: [] })
      .map((record) => Object.entries(record).map(([key, value]) => `"${key}": ${String(value)}`)),
  );
const value = fc.json({ maxDepth: 1 });
const config = createObjectArbitrary({
  a: value,
  mcpServers: createObjectArbitrary({ other: value }),
  hooks: createObjectArbitrary({
    Stop: createContainerArbitrary('[', ']', fc.array(value, { maxLength: 2 })),
    Other: value,
  }),
  z: value,
});

function parseStrictly(text) {
  const errors = [];
  const result = parse(text, errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return result;
}

test('any JSON with comments gains the entries, and loses them again to the byte', async () => {
  await fc.assert(
    fc.property(config, (text) => {
      const before = parseStrictly(text);
      const added = addDeskEntries(file, text);
      expect(parseStrictly(added)).toEqual({
        ...before,
        mcpServers: { ...before.mcpServers, handoffs: server },
        hooks: { ...before.hooks, Stop: [...(before.hooks?.Stop ?? []), hook] },
      });
      expect(addDeskEntries(file, added)).toBe(added);
      expect(removeDeskEntries(file, added, listUserOwnedPaths(file, text))).toBe(text);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test('entries that the user has moved are removed without their neighbours or comments', () => {
  const text = `{ "mcpServers": { // ours
    "handoffs": ${JSON.stringify(server)} /* , */ , "other": 1 },
    "hooks": { "Stop": [{ "hooks": [${JSON.stringify(hook)}, { "command": "theirs" }] }] } }`;
  const after = removeDeskEntries(groupedFile, text);
  expect(parseStrictly(after)).toEqual({
    mcpServers: { other: 1 },
    hooks: { Stop: [{ hooks: [{ command: 'theirs' }] }] },
  });
  expect(after).toContain('// ours');
});

test("however hooks are grouped, the desk's end up there once, and the user's stay in their groups", async () => {
  const oldHook = { ...hook, timeout: 1 };
  const userHooks = [{ command: 'echo finished' }, { command: 'handoff-desk list lanes # a hook of mine' }];
  const hooks = fc.array(fc.constantFrom(hook, idleHook, oldHook, ...userHooks), {
    minLength: 1,
    maxLength: 4,
  });
  const group = fc.record({ matcher: fc.constantFrom('', '*', 'Bash'), hooks }, { requiredKeys: ['hooks'] });
  const isUserHook = ({ command }) => userHooks.some((item) => item.command === command);
  const filterUserHooks = (groups = []) =>
    groups
      .map((item) => ({ ...item, hooks: item.hooks.filter(isUserHook) }))
      .filter((item) => item.hooks.length > 0);
  await fc.assert(
    fc.property(fc.array(group, { maxLength: 3 }), (groups) => {
      const added = addDeskEntries(groupedFile, JSON.stringify({ hooks: { Stop: groups } }, null, 2));
      const { Stop } = parseStrictly(added).hooks;
      const deskHooks = Stop.flatMap(({ matcher, hooks: members }) =>
        members
          .filter((item) => !isUserHook(item))
          .map((item) => ({ ...item, isLimited: matcher === 'Bash' })),
      );
      expect(deskHooks.toSorted((a, b) => a.command.localeCompare(b.command))).toEqual(
        [idleHook, hook].map((item) => ({ ...item, isLimited: false })),
      );
      expect(filterUserHooks(Stop)).toEqual(filterUserHooks(groups));
      expect(addDeskEntries(groupedFile, added)).toBe(added);
      expect(parseStrictly(removeDeskEntries(groupedFile, added)).hooks?.Stop ?? []).toEqual(
        filterUserHooks(groups),
      );
    }),
    { numRuns: 300 },
  );
});

test.each([
  { format: 'toml', table: ['mcp_servers', 'handoffs'], value: server },
  { format: 'markdown', section: 'One.\nTwo.' },
])('a $format file gets its block and loses it again to the byte', async (textFile) => {
  const lines = fc.shuffledSubarray(['# a', '', '[b]', 'c = 1', '[mcp_servers.other]', '  ']);
  await fc.assert(
    fc.property(lines, fc.constantFrom('\n', '\r\n'), fc.constantFrom('', '\uFEFF'), (picked, eol, bom) => {
      const text = bom + picked.join(eol);
      const added = addDeskEntries(textFile, text);
      expect(added).not.toBe(text);
      expect(addDeskEntries(textFile, added)).toBe(added);
      expect(removeDeskEntries(textFile, added)).toBe(text);
    }),
    { seed: 5, numRuns: 300 },
  );
});
