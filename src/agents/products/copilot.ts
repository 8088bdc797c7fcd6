import { createHookEntries, type Hooks, type Product, createServerEntry } from '../product.ts';
import { selectDenylists, selectFlag } from '../switch.ts';
import { sumNumberFields, findStringField, getValueAt } from '../untyped-json.ts';

const events: Hooks['events'] = {
  sessionStart: 'start',
  userPromptSubmitted: 'prompt',
  postToolUse: 'step',
  agentStop: 'stop',
  notification: 'permission',
  errorOccurred: 'limit',
  preCompact: 'compact',
  sessionEnd: 'end',
};

const hooks: Hooks = {
  events,
  shouldIgnore(event, payload) {
    if (event === 'notification')
      return findStringField(payload, 'notification_type') !== 'permission_prompt';
    return event === 'errorOccurred' && !/limit|quota|\b429\b/i.test(JSON.stringify(payload.error ?? ''));
  },
  output(phase, text, _, payload) {
    const output = phase === 'stop' ? { decision: 'block', reason: text } : { additionalContext: text };
    // Copilot chat runs these hooks too. It names the event, and wants the answer nested.
    const hookEventName = findStringField(payload, 'hook_event_name', 'hookEventName');
    return hookEventName ? { hookSpecificOutput: { hookEventName, ...output } } : output;
  },
  getTokenCount: (entry) =>
    sumNumberFields(getValueAt(entry, 'data', 'usage'), 'inputTokens', 'outputTokens'),
};

export const copilot: Product<'copilot'> = {
  id: 'copilot',
  title: 'Copilot CLI',
  programs: ['copilot'],
  hooks,
  shell: {
    markers: ['COPILOT_CLI', 'COPILOT_AGENT_SESSION_ID'],
    conversationVariable: 'COPILOT_AGENT_SESSION_ID',
  },
  startArgs: (prompt) => ['-i', prompt],
  resumeArgs: (conversation) => [`--resume=${conversation}`],

  findSwitches({ machine, roots, join, readSettings }) {
    const files = [
      join(machine.env.COPILOT_HOME || join(machine.home, '.copilot'), 'settings.json'),
      ...roots
        .slice(0, 1)
        .flatMap((root) =>
          ['settings.json', 'settings.local.json'].map((name) => join(root, '.github', 'copilot', name)),
        ),
    ];
    return [
      ...selectDenylists(readSettings(files, 'disabledMcpServers')),
      ...selectFlag('hooks', readSettings(files, 'disableAllHooks'), true),
    ];
  },

  files({ machine, scope, base, join, server, hook }) {
    const directory =
      scope === 'user' ? machine.env.COPILOT_HOME || join(base, '.copilot') : join(base, '.github');
    return [
      {
        path: join(directory, scope === 'user' ? 'mcp-config.json' : 'mcp.json'),
        format: 'json',
        entries: [createServerEntry({ type: 'local', ...server, tools: ['*'] })],
      },
      {
        path: join(directory, 'hooks', 'handoff-desk.json'),
        format: 'json',
        entries: [
          { kind: 'default', path: ['version'], value: 1 },
          ...createHookEntries(events, (event) => [
            { type: 'command', bash: hook(event, 'linux'), powershell: hook(event, 'win32') },
          ]),
        ],
      },
    ];
  },
};
