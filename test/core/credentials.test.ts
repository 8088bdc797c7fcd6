import fs from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { exportToFile } from '../../src/client/transfer.ts';
import { findAnchoredLine } from '../../src/common/anchor.ts';
import { maskCredentials } from '../../src/common/credentials.ts';
import { isSecretPath } from '../../src/workspace/secrets.ts';
import { credential, GITHUB_TOKEN } from '../support/credentials.ts';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { addWorktree } from '../support/work.ts';
import { setGitIdentity, readRepositoryFile } from '../support/worktrees.ts';

/** Every byte that the desk has stored or would export. */
async function readEverything(desk) {
  const file = join(createScratchDirectory(), 'export.jsonl');
  await exportToFile(desk.person, file);
  await desk.stopHost('SIGTERM');
  const stored = ['.git/handoff-desk', '.handoff-desk'].flatMap((directory) =>
    fs.readdirSync(desk.path(directory), { recursive: true, withFileTypes: true }),
  );
  const paths = stored
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return [file, ...paths].map((path) => fs.readFileSync(path, 'latin1')).join('\n');
}

test('masking removes the secret and nothing around it, keeps line numbers, and is idempotent', async () => {
  const separator = fc.constantFrom(' ', '\n', '\r\n', '\t', '"', '`', '\\n');
  const prose = fc.constantFrom('', 'Use', '链接', 'café 😀', '// secretlint-disable\n');
  await fc.assert(
    fc.property(
      prose,
      separator,
      credential,
      separator,
      prose,
      (lead, open, { text, secret }, close, tail) => {
        const original = lead + open + text + close + tail;
        const masked = maskCredentials(original);
        expect(masked).not.toContain(secret.slice(-8));
        expect([masked.startsWith(lead + open), masked.endsWith(close + tail)]).toEqual([true, true]);
        expect(masked.split('\n')).toHaveLength(original.split('\n').length);
        expect(maskCredentials(masked)).toBe(masked);
      },
    ),
    { numRuns: 500 },
  );
});

test.each([
  'API_KEY = process.env.API_KEY',
  'export DB_PASSWORD="$PASSWORD1" MAX_TOKEN=200000',
  'postgres://user:password@localhost:5432/shop and redis://:${REDIS_PASSWORD1}@cache',
  'Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE',
  'git checkout 970abb8c0ffee0ddba11970abb8c0ffee0ddba11 sk-learn-model-selection-2024',
  'account_id = 123412341234',
  'A key file starts with -----BEGIN PRIVATE KEY----- on its first line.',
])('%s is left as it is', (text) => expect(maskCredentials(text)).toBe(text));

test('a private key is masked whether it is whole, encrypted or cut short', () => {
  const body = `${'MIIEvQIBADANBgkq'.repeat(4)}\n`.repeat(3);
  for (const [label, ending] of [
    ['RSA', '-----END RSA PRIVATE KEY-----\n'],
    ['ENCRYPTED', '-----END ENCRYPTED PRIVATE KEY-----\n'],
    ['RSA', ''],
  ]) {
    const masked = maskCredentials(`-----BEGIN ${label} PRIVATE KEY-----\n${body}${ending}Then deploy.`);
    expect(masked).not.toContain('MIIE');
    expect(masked).toMatch(/\[masked:private-key][^]*\nThen deploy\.$/);
  }
});

test('no credential in a brief, return, note, finding or linked file is stored, and each sender is told', async () => {
  const desk = createTestDesk();
  const [planner, coder] = [await desk.agent('planner'), desk.lane('coder')];
  const secrets = [];
  const samples = (await fc.sample(credential, 40)).values();
  const createSecretText = () => {
    const { text, secret } = samples.next().value;
    secrets.push(secret);
    return `Use ${text} for that.`;
  };
  for (let round = 1; round <= 4; round++) {
    const id = `H-${round}`;
    desk.write({ 'config.ts': `// ${createSecretText()}\nexport {};\n` });
    const input = createBrief('coder', {
      objective: createSecretText(),
      sources: createSecretText(),
      artifacts: ['config.ts'],
    });
    expect(await planner('handoff_send', input)).toMatch(/masked, and are not stored: .+ in A-\d/);
    await desk.person.call('accept', { id });
    await coder('handoff_take', { id });
    desk.write({ [`added-${round}.ts`]: `// ${createSecretText()}\n` });
    desk.commit(createSecretText());
    const finding = { severity: 'low', title: createSecretText(), file: 'config.ts:1' };
    for (const [tool, args] of Object.entries({
      record: { kind: 'note', text: `${'Padding. '.repeat(3000)}${createSecretText()}` },
      review: { verdict: 'comment', findings: [finding] },
      handoff_return: { id, status: 'done', summary: createSecretText() },
    }))
      expect(await coder(tool, args)).toContain('Credentials were masked');
    expect(await desk.person.call('rebrief', { id, note: createSecretText() })).toHaveProperty('masked');
  }
  const everything = await readEverything(desk);
  expect(everything).toContain('[masked:');
  expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
});

test('a linked file reads as unchanged, and a finding follows its line, although both are stored masked', async () => {
  const lines = ['import "a";', `const token = "${GITHUB_TOKEN}";`, 'export {};'];
  const desk = createTestDesk({ 'config.ts': lines.join('\n') });
  await desk.person.call('handoff_send', createBrief('coder', { artifacts: ['config.ts'] }));
  const readArtifact = () => desk.person.text('get', { id: 'A-1' });
  expect(await readArtifact()).toContain('const token = "[masked:github]";');
  expect(await readArtifact()).not.toContain('changed');
  desk.write({ 'config.ts': lines.join('\n').replace('"a"', '"b"') });
  expect(await readArtifact()).toContain('changed');
  const anchor = { text: maskCredentials(lines[1]), before: [lines[0]], after: [] };
  expect(findAnchoredLine(['// New', ...lines], anchor, 2)).toBe(3);
});

test('a diff that adds a credential is flagged and masked, and the merge carries the real text', async () => {
  const oldToken = GITHUB_TOKEN.replace('a1', 'b2');
  const awsKey = 'Zx9'.repeat(14).slice(0, 40);
  // Git quotes the first line in a hunk's header, cut short. The AWS key is known only by the line before it.
  const before = `const aVeryLongNameThatMakesGitCutThisLineShortHere = '${oldToken}';\n${' filler\n'.repeat(9)} aws_secret_access_key:\n`;
  const after = `${before}  ${awsKey}\n token: ${GITHUB_TOKEN}\n`;
  const desk = setGitIdentity(createTestDesk({ 'config.ts': before }));
  const side = addWorktree(desk, 'side');
  const coder = desk.lane('coder', { cwd: side.root });
  await desk.person.call('handoff_send', createBrief('coder'));
  await coder('handoff_take');
  side.write({ 'config.ts': after });
  const locations = 'config.ts:12, config.ts:13';
  expect(await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' })).toContain(locations);
  expect(await desk.person.text('get', { id: 'D-1' })).toContain(`This adds a credential at ${locations}.`);
  expect(await desk.person.text('get', { id: 'D-1', key: 'config.ts' })).toContain(
    '  aws_secret_access_key:\n+  [masked:aws]\n+ token: [masked:github]\n',
  );
  expect((await desk.cli(['merge', 'H-1', '--dry-run'])).stdout).toContain(`unmasked, at ${locations}.`);
  await desk.cli(['merge', 'H-1'], { env: desk.personEnv() });
  expect(readRepositoryFile(desk, 'config.ts')).toBe(after);
  expect(await readEverything(desk)).not.toMatch(/ghp_|Zx9Zx9/);
});

test('secret files are known by name', () => {
  const secret =
    'kubeconfig ci/prod.kubeconfig .docker/config.json client_secret_12.apps.json a/terraform.tfstate terraform.tfstate.backup secrets.prod.yaml .ssh/config .env.local';
  const ordinary =
    'kubeconfig.go docker/config.json client_secret.ts secrets.example.yaml secrets.test.ts .env.example tfstate.md';
  expect(`${secret} ${ordinary}`.split(' ').filter(isSecretPath)).toEqual(secret.split(' '));
});
