import { WORKSPACE_VARIABLE } from '../../protocol/workspace-variable.ts';
import { createHookEntries, type Hooks, type Product, createServerEntry } from '../product.ts';
import { findStringField } from '../untyped-json.ts';

const events: Hooks['events'] = {
  sessionStart: 'start',
  postToolUse: 'step',
  stop: 'stop',
  preCompact: 'compact',
  sessionEnd: 'end',
};

const hooks: Hooks = {
  events,
  toolNameFragment: 'MCP:',
  // The person has pressed Stop, or the turn has failed.
  shouldIgnore: (event, payload) => event === 'stop' && payload.status !== 'completed',
  getStartDirectory: (payload) => findStringField(payload.workspace_roots, '0'),
  output: (phase, text) => (phase === 'stop' ? { followup_message: text } : { additional_context: text }),
};

export const cursor: Product<'cursor'> = {
  id: 'cursor',
  title: 'Cursor',
  programs: ['cursor-agent'],
  homeDirectory: '.cursor',
  hooks,
  shell: { markers: ['CURSOR_AGENT'] },
  startArgs: (prompt) => [prompt],
  resumeArgs: (conversation) => ['--resume', conversation],

  files: ({ base, join, server, hook }) => [
    {
      path: join(base, '.cursor', 'mcp.json'),
      format: 'json',
      // Cursor starts servers in the home directory, and expands this placeholder.
      entries: [
        createServerEntry({ type: 'stdio', ...server, env: { [WORKSPACE_VARIABLE]: '${workspaceFolder}' } }),
      ],
    },
    {
      path: join(base, '.cursor', 'hooks.json'),
      format: 'json',
      entries: [
        { kind: 'default', path: ['version'], value: 1 },
        ...createHookEntries(events, (event) => [{ command: hook(event) }]),
      ],
    },
  ],
};
