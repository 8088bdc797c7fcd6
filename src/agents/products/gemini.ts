import { MCP_SERVER_NAME } from '../../protocol/lanes.ts';
import {
  createGroupEntries,
  type Hooks,
  type Product,
  createServerEntry,
  type Setup,
  createStandardHookOutput,
} from '../product.ts';
import {
  selectDenylists,
  selectFlag,
  selectSwitches,
  selectToolFilters,
  type Switch,
  type SwitchContext,
} from '../switch.ts';
import { getArrayAt, sumNumberFields, getValueAt } from '../untyped-json.ts';

const events: Hooks['events'] = {
  // It does not wait for this hook, and a resumed history replaces what it adds. The next prompt gets the text.
  SessionStart: 'compact',
  BeforeAgent: 'prompt',
  AfterTool: 'step',
  AfterAgent: 'stop',
  Notification: 'permission',
  PreCompress: 'compact',
  SessionEnd: 'end',
};

const hooks: Hooks = {
  events,
  output: createStandardHookOutput,
  getTokenCount: (entry) => sumNumberFields(getValueAt(entry, 'tokens'), 'total'),
};

const HOOK_NAME = 'handoff-desk';
const SYSTEM_DIRECTORIES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/GeminiCli',
  win32: 'C:\\ProgramData\\gemini-cli',
};

function findSwitches({ machine, roots, join, readSettings }: Setup & SwitchContext): Switch[] {
  const { env, home, platform } = machine;
  const system = SYSTEM_DIRECTORIES[platform] ?? '/etc/gemini-cli';
  const user = join(env.GEMINI_CLI_HOME || home, '.gemini');
  const files = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(system, 'system-defaults.json'),
    join(user, 'settings.json'),
    ...roots.slice(0, 1).map((root) => join(root, '.gemini', 'settings.json')),
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(system, 'settings.json'),
  ];
  const readServer = (key: string) => readSettings(files, 'mcpServers', MCP_SERVER_NAME, key);
  return [
    // Each file's allowlist must name the server.
    ...selectSwitches(
      'server',
      readSettings(files, 'mcp', 'allowed'),
      (value) => getArrayAt(value).length > 0 && !getArrayAt(value).includes(MCP_SERVER_NAME),
      `Add "${MCP_SERVER_NAME}" to it.`,
    ),
    ...selectDenylists(readSettings(files, 'mcp', 'excluded')),
    ...selectFlag(
      'server',
      readSettings([join(user, 'mcp-server-enablement.json')], MCP_SERVER_NAME, 'enabled'),
      false,
    ),
    ...selectToolFilters(readServer('includeTools'), readServer('excludeTools')),
    ...selectFlag('hooks', readSettings(files, 'hooksConfig', 'enabled'), false),
    ...selectSwitches(
      'hooks',
      readSettings(files, 'hooksConfig', 'disabled'),
      (value) => getArrayAt(value).includes(HOOK_NAME),
      `Remove "${HOOK_NAME}" from it.`,
    ),
  ];
}

export const gemini: Product<'gemini'> = {
  id: 'gemini',
  title: 'Gemini CLI',
  programs: ['gemini'],
  hooks,
  findSwitches,
  shell: { markers: ['GEMINI_CLI'] },
  startArgs: (prompt) => ['-i', prompt],
  resumeArgs: (conversation) => ['--resume', conversation],

  files({ machine, scope, base, join, server, preApprove, hook }) {
    const home = (scope === 'user' && machine.env.GEMINI_CLI_HOME) || base;
    return [
      {
        path: join(home, '.gemini', 'settings.json'),
        format: 'json',
        entries: [
          createServerEntry({ ...server, ...(preApprove && { trust: true }) }),
          ...createGroupEntries(events, (event) => ({
            // With the trigger `auto` it runs before every request, whether or not anything is compressed.
            ...(event === 'PreCompress' && { matcher: 'manual' }),
            hooks: [{ name: HOOK_NAME, type: 'command', command: hook(event) }],
          })),
        ],
      },
    ];
  },
};
