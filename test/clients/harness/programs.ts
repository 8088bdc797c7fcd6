// How each real program is pointed at a scripted model, with fake keys and with telemetry and updates disabled.

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';

const getInstalledPath = (path) => fileURLToPath(new URL(`../node_modules/${path}`, import.meta.url));
const platform = `${process.platform}-${process.arch}`;
const KEY = 'made-up';

export const PROGRAMS = {
  claude: {
    path: getInstalledPath(`@anthropic-ai/claude-code-${platform}/claude`),
    // What its first start would ask about.
    files: (directories) => ({
      '.claude.json': JSON.stringify({
        hasCompletedOnboarding: true,
        hasSeenAutoDefaultNudge: true,
        customApiKeyResponses: { approved: [KEY], rejected: [] },
        projects: Object.fromEntries(
          directories.map((directory) => [directory, { hasTrustDialogAccepted: true }]),
        ),
      }),
    }),
    env: (model) => ({
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: KEY,
      DISABLE_TELEMETRY: '1',
      DISABLE_AUTOUPDATER: '1',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    flags: ['--permission-mode=default'],
    headless: (prompt) => ['-p', prompt],
  },

  codex: {
    path: getInstalledPath('.bin/codex'),
    files: (directories) => ({
      '.codex/config.toml': [
        'model = "scripted"',
        'model_provider = "scripted"',
        'check_for_update_on_startup = false',
        '[analytics]\nenabled = false',
        '[model_providers.scripted]\nname = "Scripted"\nwire_api = "responses"\nenv_key = "SCRIPTED_KEY"',
        'base_url = "http://127.0.0.1:1/v1"',
        ...directories.map((directory) => `[projects.${JSON.stringify(directory)}]\ntrust_level = "trusted"`),
        '',
      ].join('\n'),
    }),
    env: () => ({ SCRIPTED_KEY: KEY }),
    // In the file, because with `-c` Codex would not use its shared background server, as it usually does.
    prepare(home, model) {
      const path = join(home, '.codex/config.toml');
      writeFileSync(path, readFileSync(path, 'utf8').replace(/(?<=base_url = ").*(?=\/v1)/, model));
    },
    /** Approves the hooks, as the person does at the first start after Connect. */
    async approveHooks(terminal, home) {
      const isApproved = readFileSync(join(home, '.codex/config.toml'), 'utf8').includes('trusted_hash');
      if (isApproved || !existsSync(join(home, '.codex/hooks.json'))) return;
      await terminal.waitForText('Trust all and continue');
      await terminal.pressUntil(['Home', 'Down'], () => terminal.readScreen().includes('› 2. Trust all'));
      terminal.pressKeys('Enter');
    },
    /** It refuses a slash command until its stop hook has ended. */
    async type(terminal, text) {
      await expect.poll(terminal.readScreen).not.toContain('esc to interrupt');
      await terminal.type(text);
    },
    /** The background server and its updater, which outlive the terminal. */
    listDaemonPids: (home) =>
      ['daemon-updater.pid', 'daemon.pid']
        .map((name) => join(home, '.codex/app-server-daemon', name))
        .filter((path) => existsSync(path))
        .map((path) => JSON.parse(readFileSync(path, 'utf8')).pid),
    // With nobody there to approve the hooks.
    headless: (prompt) => ['exec', '--dangerously-bypass-hook-trust', prompt],
  },

  copilot: {
    path: getInstalledPath(`@github/copilot-${platform}/copilot`),
    files: (directories) => ({ '.copilot/config.json': JSON.stringify({ trustedFolders: directories }) }),
    env: (model) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_PROVIDER_BASE_URL: `${model}/v1`,
      COPILOT_MODEL: 'gpt-4.1',
    }),
    // Copilot CLI keeps no approval for all repositories that Connect could write.
    flags: ['--allow-tool=handoffs'],
    headless: (prompt) => ['-p', prompt],
  },

  gemini: {
    path: getInstalledPath('.bin/gemini'),
    files: () => ({
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        model: { name: 'gemini-2.5-pro' },
      }),
    }),
    env: (model) => ({
      GEMINI_API_KEY: KEY,
      GOOGLE_GEMINI_BASE_URL: model,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
    }),
    /**
     * It refuses a slash command until its stop hook has ended, and takes an Enter soon after a paste or a
     * character as a line break. So the text is typed, and End comes between.
     */
    async type(terminal, text) {
      await expect.poll(terminal.getTitle).toContain('Ready');
      terminal.pressKeys('-l', text);
      // A slash command is taken from the completion list, which must be up to date.
      await terminal.waitForText(
        text.startsWith('/') ? new RegExp(`> ${text}[^]*\\n\\s*${text.slice(1)}\\s`) : `> ${text}`,
      );
      terminal.pressKeys('End', 'Enter');
    },
    headless: (prompt) => ['-p', prompt],
  },
};
