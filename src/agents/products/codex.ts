import { MCP_SERVER_NAME } from '../../protocol/lanes.ts';
import { readTranscriptHead } from '../hooks/transcript.ts';
import {
  createGroupEntries,
  getEndHookTimeout,
  type Hooks,
  type Product,
  type Setup,
  createStandardHookOutput,
} from '../product.ts';
import { selectFlag, selectSwitches, selectToolFilters, type Switch, type SwitchContext } from '../switch.ts';
import { sumNumberFields, findStringField, getValueAt } from '../untyped-json.ts';

const events: Hooks['events'] = {
  SessionStart: 'start',
  UserPromptSubmit: 'prompt',
  PostToolUse: 'step',
  Stop: 'stop',
  PermissionRequest: 'permission',
  SessionEnd: 'end',
};

const hooks: Hooks = {
  events,
  output: createStandardHookOutput,
  getTokenCount: (entry) =>
    sumNumberFields(getValueAt(entry, 'payload', 'info', 'last_token_usage'), 'total_tokens'),
  waking: {
    isPossible: (payload) =>
      readTranscriptHead(findStringField(payload, 'transcript_path')).includes('"originator":"codex-tui"'),
    args: (conversation, message) => ['queue', '--thread', conversation, '--message', message],
  },
};

function findSwitches({ machine, roots, join, readSettings }: Setup & SwitchContext): Switch[] {
  const { env, home, platform } = machine;
  const system = platform === 'win32' ? 'C:\\ProgramData\\OpenAI\\Codex' : '/etc/codex';
  const directories = [
    system,
    env.CODEX_HOME || join(home, '.codex'),
    ...roots.slice(0, 1).map((root) => join(root, '.codex')),
  ];
  const files = directories.map((directory) => join(directory, 'config.toml'));
  const requirements = [join(system, 'requirements.toml')];
  const readServer = (key: string) => readSettings(files, 'mcp_servers', MCP_SERVER_NAME, key).slice(-1);
  const untrusted: Switch = {
    disables: 'approval',
    message: 'Its hooks run only once you trust them: type /hooks in it.',
  };
  return [
    ...selectFlag('server', readServer('enabled'), false),
    ...selectSwitches(
      'server',
      readSettings(requirements, 'mcp_servers'),
      (value) => !getValueAt(value, MCP_SERVER_NAME),
      'Ask your administrator to add it there.',
    ),
    ...selectToolFilters(readServer('enabled_tools'), readServer('disabled_tools')),
    ...selectFlag('hooks', readSettings(files, 'features', 'hooks'), false),
    ...selectFlag('hooks', readSettings(requirements, 'allow_managed_hooks_only'), true),
    ...(readSettings(files, 'hooks', 'state').length === 0 ? [untrusted] : []),
  ];
}

export const codex: Product<'codex'> = {
  id: 'codex',
  title: 'Codex',
  programs: ['codex'],
  extension: { id: 'openai.chatgpt', programDirectory: 'bin' },
  afterConnect: 'When Codex starts, it asks you to trust the new hooks.',
  hooks,
  findSwitches,
  shell: { markers: ['CODEX_THREAD_ID'], conversationVariable: 'CODEX_THREAD_ID' },
  startArgs: (prompt) => [prompt],
  resumeArgs: (conversation) => ['resume', conversation],

  files({ machine, scope, base, join, server, preApprove, hook }) {
    const directory = (scope === 'user' && machine.env.CODEX_HOME) || join(base, '.codex');
    return [
      {
        path: join(directory, 'config.toml'),
        format: 'toml',
        table: ['mcp_servers', MCP_SERVER_NAME],
        value: {
          ...server,
          // Codex hides from a server every variable that is not listed.
          env_vars: ['HANDOFF_DESK_LANE'],
          ...(preApprove && { default_tools_approval_mode: 'approve' }),
        },
      },
      {
        path: join(directory, 'hooks.json'),
        format: 'json',
        entries: createGroupEntries(events, (event) => ({
          hooks: [{ type: 'command', command: hook(event), ...getEndHookTimeout(event) }],
        })),
      },
    ];
  },
};
