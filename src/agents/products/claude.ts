import { MCP_SERVER_NAME } from '../../protocol/lanes.ts';
import {
  createGroupEntries,
  getEndHookTimeout,
  type Hooks,
  type JsonEntry,
  type Product,
  createServerEntry,
  type Setup,
  createStandardHookOutput,
  WAKE_TIMEOUT_SECONDS,
} from '../product.ts';
import { selectDenylists, selectFlag, selectSwitches, type Switch, type SwitchContext } from '../switch.ts';
import { getArrayAt, sumNumberFields, findStringField, getValueAt } from '../untyped-json.ts';

const events: Hooks['events'] = {
  SessionStart: 'start',
  UserPromptSubmit: 'prompt',
  PostToolUse: 'step',
  Stop: 'stop',
  Notification: 'permission',
  StopFailure: 'limit',
  SessionEnd: 'end',
};

const hooks: Hooks = {
  events,
  shouldIgnore(event, payload, env) {
    // Copilot and Cursor run Claude Code's hooks too, and have hooks of their own. Only they add these fields.
    const isForeign = 'timestamp' in payload || 'cursor_version' in payload;
    if (isForeign && env.CLAUDE_CODE_SESSION_ID !== payload.session_id) return true;
    return (
      event === 'StopFailure' &&
      !['rate_limit', 'billing_error'].includes(findStringField(payload, 'error') ?? '')
    );
  },
  getStartDirectory: (_, env) => env.CLAUDE_PROJECT_DIR,
  output: createStandardHookOutput,
  getTokenCount: (entry) =>
    getValueAt(entry, 'isSidechain')
      ? undefined
      : sumNumberFields(
          getValueAt(entry, 'message', 'usage'),
          'input_tokens',
          'cache_creation_input_tokens',
          'cache_read_input_tokens',
          'output_tokens',
        ),
  waking: {
    // `claude -p` would wait for the idle hook, and never end.
    isPossible: (_, env) =>
      ['cli', 'claude-vscode'].includes(env.CLAUDE_CODE_ENTRYPOINT ?? '') &&
      env.CLAUDE_CODE_SESSION_ATTENDED !== '0',
  },
};

const MANAGED_DIRECTORIES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

function findSwitches({
  machine,
  scope,
  roots,
  join,
  server,
  readSettings,
}: Setup & SwitchContext): Switch[] {
  const { env, home, platform } = machine;
  const managed = MANAGED_DIRECTORIES[platform] ?? '/etc/claude-code';
  const files = [
    join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'settings.json'),
    ...roots
      .slice(0, 1)
      .flatMap((root) => ['settings.json', 'settings.local.json'].map((name) => join(root, '.claude', name))),
    join(managed, 'managed-settings.json'),
  ];
  const readProjectState = (key: string) =>
    roots.flatMap((root) =>
      readSettings(
        [join(env.CLAUDE_CONFIG_DIR || home, '.claude.json')],
        'projects',
        root.replaceAll('\\', '/'),
        key,
      ),
    );
  const command = JSON.stringify([server.command, ...server.args]);
  const hasName = (rule: unknown) => getValueAt(rule, 'serverName') === MCP_SERVER_NAME;
  const hasCommand = (rule: unknown) => JSON.stringify(getValueAt(rule, 'serverCommand')) === command;
  // The allowlists of all files are joined. Once any rule names a command, a name is no longer enough.
  const allowlists = readSettings(files, 'allowedMcpServers');
  const rules = allowlists.flatMap(({ value }) => getArrayAt(value));
  const needsCommand = rules.some((rule) => getValueAt(rule, 'serverCommand'));
  const expectedRule = needsCommand ? `{"serverCommand":${command}}` : `{"serverName":"${MCP_SERVER_NAME}"}`;
  const permissions = [`mcp__${MCP_SERVER_NAME}`, `mcp__${MCP_SERVER_NAME}__*`, 'mcp__*'];
  const rejections = [
    ...readSettings(files, 'disabledMcpjsonServers'),
    ...readProjectState('disabledMcpjsonServers'),
  ];
  return [
    ...selectDenylists([
      ...readProjectState('disabledMcpServers'),
      ...(scope === 'project' ? rejections : []),
    ]),
    ...selectSwitches(
      'server',
      allowlists.slice(-1),
      () => !rules.some(needsCommand ? hasCommand : hasName),
      `Add ${expectedRule} to it.`,
    ),
    ...selectSwitches(
      'server',
      readSettings(files, 'deniedMcpServers'),
      (value) => getArrayAt(value).some((rule) => hasName(rule) || hasCommand(rule)),
      'Remove the rule that matches it.',
    ),
    ...selectSwitches(
      'server',
      readSettings(files, 'permissions', 'deny'),
      (value) => permissions.some((rule) => getArrayAt(value).includes(rule)),
      'Remove the rule that matches it.',
    ),
    ...selectSwitches(
      'server',
      readSettings([join(managed, 'managed-mcp.json')], 'mcpServers'),
      (value) => !getValueAt(value, MCP_SERVER_NAME),
      'Ask your administrator to add it there.',
    ),
    ...selectFlag('hooks', readSettings(files, 'disableAllHooks'), true),
    ...selectFlag('hooks', readSettings(files.slice(-1), 'allowManagedHooksOnly'), true),
  ];
}

export const claude: Product<'claude'> = {
  id: 'claude',
  title: 'Claude Code',
  programs: ['claude'],
  extension: { id: 'anthropic.claude-code', programDirectory: 'resources' },
  hooks,
  findSwitches,
  shell: {
    markers: ['CLAUDECODE', 'CLAUDE_CODE_CHILD_SESSION'],
    // Its editor extensions also set CLAUDECODE in the editor's ordinary terminals.
    isPersons: (env) =>
      !env.CLAUDE_CODE_CHILD_SESSION &&
      !env.CLAUDE_CODE_ENTRYPOINT &&
      (env.TERM_PROGRAM === 'vscode' || Boolean(env.CLAUDE_CODE_SSE_PORT)),
    conversationVariable: 'CLAUDE_CODE_SESSION_ID',
  },
  startArgs: (prompt) => [prompt],
  resumeArgs: (conversation) => ['--resume', conversation],

  files({ machine, scope, base, join, server, preApprove, hook }) {
    const configDirectory = scope === 'user' ? machine.env.CLAUDE_CONFIG_DIR : undefined;
    const wake = { type: 'command', command: hook('idle'), asyncRewake: true, timeout: WAKE_TIMEOUT_SECONDS };
    const approval: JsonEntry = {
      kind: 'items',
      path: ['permissions', 'allow'],
      value: [`mcp__${MCP_SERVER_NAME}`],
    };
    const hookEntries = createGroupEntries(events, (event) => ({
      ...(event === 'Notification' && { matcher: 'permission_prompt' }),
      hooks: [
        { type: 'command', command: hook(event), ...getEndHookTimeout(event) },
        ...(event === 'Stop' ? [wake] : []),
      ],
    }));
    return [
      {
        path: join(configDirectory || base, scope === 'user' ? '.claude.json' : '.mcp.json'),
        format: 'json',
        entries: [createServerEntry({ type: 'stdio', ...server })],
      },
      {
        path: join(configDirectory || join(base, '.claude'), 'settings.json'),
        format: 'json',
        entries: preApprove ? [...hookEntries, approval] : hookEntries,
      },
    ];
  },
};
