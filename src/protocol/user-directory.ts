import { homedir } from 'node:os';
import { posix, win32 } from 'node:path';

/**
 * Where this user's ports, tokens and launcher live. It follows from the home directory alone, because Codex
 * hides every other variable from its MCP servers, and all agents must find the same host.
 */
export function getUserDirectory(
  platform: NodeJS.Platform = process.platform,
  home: string = homedir(),
): string {
  return platform === 'win32'
    ? win32.join(home, 'AppData', 'Local', 'handoff-desk')
    : posix.join(home, '.local', 'state', 'handoff-desk');
}
