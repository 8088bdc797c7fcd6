// Settings of each agent, and whether they turn the desk's server off. test/clients checks them on the real programs.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { writeTree } from './connect-target.ts';

const [CLAUDE, CLAUDE_LOCAL] = ['~/.claude/settings.json', '.claude/settings.local.json'];
const [GEMINI, GEMINI_PROJECT] = ['~/.gemini/settings.json', '.gemini/settings.json'];
const createCodexConfig = (handoffs) => ({ mcp_servers: { handoffs } });

/** The product, the key that turns the server off (null if it stays on), and the settings by file. */
export const SWITCH_CASES = [
  [
    'claude',
    'disabledMcpServers',
    { '~/.claude.json': { projects: { ROOT: { disabledMcpServers: ['handoffs'] } } } },
  ],
  ['claude', 'deniedMcpServers', { [CLAUDE]: { deniedMcpServers: [{ serverName: 'handoffs' }] } }],
  ['claude', 'allowedMcpServers', { [CLAUDE]: { allowedMcpServers: [{ serverName: 'docs' }] } }],
  [
    'claude',
    'allowedMcpServers',
    { [CLAUDE]: { allowedMcpServers: [{ serverName: 'handoffs' }, { serverCommand: ['docs'] }] } },
  ],
  ['claude', 'permissions.deny', { [CLAUDE_LOCAL]: { permissions: { deny: ['mcp__handoffs'] } } }],
  [
    'claude',
    null,
    {
      [CLAUDE]: { allowedMcpServers: [{ serverName: 'handoffs' }], disabledMcpjsonServers: ['handoffs'] },
      [CLAUDE_LOCAL]: { allowedMcpServers: [{ serverName: 'docs' }] },
    },
  ],
  ['codex', 'enabled', { '~/.codex/config.toml': createCodexConfig({ enabled: false }) }],
  ['codex', 'enabled', { '.codex/config.toml': createCodexConfig({ enabled: false }) }],
  [
    'codex',
    null,
    {
      '~/.codex/config.toml': createCodexConfig({ enabled: false }),
      '.codex/config.toml': createCodexConfig({ enabled: true }),
    },
  ],
  ['copilot', 'disabledMcpServers', { '~/.copilot/settings.json': { disabledMcpServers: ['handoffs'] } }],
  [
    'copilot',
    'disabledMcpServers',
    { '.github/copilot/settings.json': { disabledMcpServers: ['handoffs'] } },
  ],
  ['copilot', null, { '~/.copilot/settings.json': { disabledMcpServers: ['docs'] } }],
  [
    'gemini',
    'mcp.allowed',
    {
      [GEMINI]: { mcp: { allowed: ['docs'] } },
      [GEMINI_PROJECT]: { mcp: { allowed: ['docs', 'handoffs'] } },
    },
  ],
  ['gemini', 'mcp.excluded', { [GEMINI_PROJECT]: { mcp: { excluded: ['handoffs'] } } }],
  [
    'gemini',
    'handoffs.enabled',
    { '~/.gemini/mcp-server-enablement.json': { handoffs: { enabled: false } } },
  ],
  ['gemini', null, { [GEMINI]: { mcp: { allowed: [] } } }],
  ['gemini', null, { [GEMINI]: { mcp: { allowed: ['handoffs'] } } }],
];

function mergeObjects(target, source) {
  for (const [key, value] of Object.entries(source))
    target[key] = value.constructor === Object ? mergeObjects(target[key] ?? {}, value) : value;
  return target;
}

/** Merges `files` into the settings under `home` and `root`. */
export function applySettings(home, root, files) {
  for (const [name, settings] of Object.entries(files)) {
    const [directory, path] = name.startsWith('~/') ? [home, name.slice(2)] : [root, name];
    const format = path.endsWith('.toml') ? { parse, stringify } : JSON;
    const current = existsSync(join(directory, path))
      ? format.parse(readFileSync(join(directory, path), 'utf8'))
      : {};
    const added = JSON.parse(JSON.stringify(settings).replace('"ROOT"', JSON.stringify(root)));
    writeTree(directory, { [path]: format.stringify(mergeObjects(current, added)) });
  }
}
