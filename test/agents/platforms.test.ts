import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { listProgramCandidates } from '../../src/agents/detection.ts';
import {
  requireAgent,
  AGENTS,
  formatLaunchPrompt,
  createResumeCommand,
  createLaunchCommand,
} from '../../src/agents/index.ts';
import { formatNewsPrompt, parseLaunchPrompt } from '../../src/agents/launch.ts';
import {
  formatHookCommand,
  formatLauncherScript,
  createServerCommand,
} from '../../src/agents/launcher-script.ts';
import { guardWithTicket } from '../../src/agents/run-once.ts';
import { listConfigFiles } from '../../src/agents/setup.ts';

const linux = { platform: 'linux', home: '/home/zoë', env: { PATH: '/usr/bin:.:bin' } };
const mac = { platform: 'darwin', home: '/Users/Zoë N', env: { PATH: '/usr/bin' } };
const windows = { platform: 'win32', home: 'C:\\Users\\Zoë N', env: { Path: '"C:\\My Tools";.' } };
const codex = requireAgent('codex');

test('the server is started by its launcher, and on Windows through cmd', () => {
  expect([linux, mac, windows].map((machine) => createServerCommand(machine, 'user'))).toEqual([
    { command: '/home/zoë/.local/state/handoff-desk/bin/handoff-desk', args: ['mcp'] },
    { command: '/Users/Zoë N/.local/state/handoff-desk/bin/handoff-desk', args: ['mcp'] },
    {
      command: 'C:\\Windows\\System32\\cmd.exe',
      args: [
        '/d',
        '/c',
        'call',
        'C:\\Users\\Zoë N\\AppData\\Local\\handoff-desk\\bin\\handoff-desk.cmd',
        'mcp',
      ],
    },
  ]);
  expect(formatHookCommand('win32', 'codex Stop')).toBe(
    '~/AppData/Local/handoff-desk/bin/handoff-desk.cmd hook codex Stop',
  );
});

test.each([
  [linux, '/repo', '/home/zoë/.codex/config.toml'],
  [mac, '/repo', '/Users/Zoë N/.codex/config.toml'],
  [windows, 'D:\\repo', 'C:\\Users\\Zoë N\\.codex\\config.toml'],
])("config paths are the platform's, and project files name no user (%#)", (machine, root, config) => {
  expect(listConfigFiles({ machine, root }, codex, 'user', true)[0].path).toBe(config);
  const committed = AGENTS.flatMap((agent) => listConfigFiles({ machine, root }, agent, 'project', true));
  expect(committed.filter(({ path }) => !path.startsWith(root))).toEqual([]);
  expect(JSON.stringify(committed)).not.toMatch(/zoë/i);
});

test('programs are looked for on PATH and where installers put them, never in a relative directory', () => {
  expect(listProgramCandidates(linux, codex)).toEqual(['/usr/bin/codex', '/home/zoë/.local/bin/codex']);
  expect(listProgramCandidates(mac, codex)).toContain('/opt/homebrew/bin/codex');
  const onWindows = listProgramCandidates(windows, codex);
  expect(onWindows.slice(0, 2)).toEqual(['C:\\My Tools\\codex.exe', 'C:\\My Tools\\codex.cmd']);
  expect(onWindows).toContain('C:\\Users\\Zoë N\\AppData\\Roaming\\npm\\codex.cmd');
  expect(onWindows.filter((path) => !path.startsWith('C:'))).toEqual([]);
});

test('a launcher quotes its runtime, and the batch file keeps the name of the user out', () => {
  const app = "/Applications/Zoë's Code.app/Code Helper (Plugin)";
  expect(formatLauncherScript(mac, '1', [app])).toContain(
    "'/Applications/Zoë'\\''s Code.app/Code Helper (Plugin)'",
  );
  const batch = formatLauncherScript(windows, '1', [
    'C:\\Users\\Zoë N\\AppData\\Local\\Programs\\100% Code\\Code.exe',
  ]);
  expect(batch).toContain('"%~dp0..\\..\\Programs\\100%% Code\\Code.exe"');
  expect(batch).toMatch(/^([ -~]*\r\n)+$/);
});

test('a launch holds only a lane and an id, and nothing that a shell would read', () => {
  const prompt = formatLaunchPrompt('api', 'H-1');
  expect(prompt).toMatch(/^[\w ,.-]+$/);
  expect(createLaunchCommand(mac, { agent: codex, program: '/bin/codex' }, 'api', 'H-1')).toEqual({
    command: '/bin/codex',
    args: [prompt],
  });
  const installed = { agent: codex, program: 'C:\\My Tools\\codex.cmd' };
  expect(createLaunchCommand(windows, installed, 'api', 'H-1').args).toEqual([
    '/d',
    '/c',
    'call',
    installed.program,
    prompt,
  ]);
  for (const argument of ['a&calc', '%PATH%', '--yolo', 'a"b', 'a\nb']) {
    expect(() => createLaunchCommand(windows, installed, argument, 'H-1')).toThrow('no agent was started');
    expect(() => createResumeCommand(windows, installed, argument)).toThrow('no agent was started');
  }
});

test('on Windows, no config, launcher or terminal names a program that the working directory could supply', () => {
  const machine = { ...windows, env: { SystemRoot: 'D:\\Win' } };
  expect(createServerCommand(machine, 'project').command).toBe(
    'D:\\Win\\System32\\WindowsPowerShell\\v1.0\\powershell.exe',
  );
  expect(formatLauncherScript(machine, '1', ['D:\\Zoë\\Code.exe'])).toContain(
    '\r\n"%SystemRoot%\\System32\\chcp.com" ',
  );
  const agent = createResumeCommand(machine, { agent: codex, program: 'C:\\R&D\\codex.cmd' }, 'abc');
  expect(guardWithTicket(machine, 'C:\\Zoë N\\t', agent)).toEqual({
    shellPath: 'D:\\Win\\System32\\cmd.exe',
    shellArgs: String.raw`/d /v:off /s /c "if exist "C:\Zoë N\t" rmdir "C:\Zoë N\t" && "D:\Win\System32\cmd.exe" /d /c call "C:\R&D\codex.cmd" resume abc"`,
  });
});

test('every launch prompt is parsed back to its arguments, and no other text is', async () => {
  const property = fc.property(fc.stringMatching(/^[a-zé][a-z\dé-]{0,12}$/), fc.nat(), (lane, number) => {
    const id = `H-${number}`;
    const prompts = [formatLaunchPrompt(lane, id), formatLaunchPrompt(lane), formatNewsPrompt(lane)];
    expect(prompts.map(parseLaunchPrompt)).toEqual([{ lane, id }, { lane }, { lane }]);
    expect(
      parseLaunchPrompt(`Call the handoffs MCP tool list with lane ${lane}, then fix the build.`),
    ).toBeUndefined();
  });
  await fc.assert(property, { seed: 17 });
});
