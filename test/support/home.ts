import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** Gives this process a home in `scratch`, so that it sees none of the user's desks, git settings or agents. */
export function isolateHome(scratch) {
  const home = join(scratch, 'home');
  mkdirSync(home, { recursive: true });
  for (const name of Object.keys(process.env))
    if (/^(HANDOFF_DESK_|GIT_|XDG_|CLAUDE|CODEX_|COPILOT_|GEMINI_|CURSOR_|AI_AGENT$)/.test(name))
      delete process.env[name];
  Object.assign(process.env, {
    HOME: home,
    USERPROFILE: home,
    TEST_SCRATCH: scratch,
    GIT_CONFIG_NOSYSTEM: '1',
    HANDOFF_DESK_IDLE_SECONDS: '60',
  });
}
