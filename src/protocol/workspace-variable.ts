import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';

/** Names the workspace folder to a bridge whose client starts it somewhere else. */
export const WORKSPACE_VARIABLE = 'HANDOFF_DESK_WORKSPACE';

/** The directory that a bridge works in. A placeholder that its client did not expand counts as unset. */
export function getBridgeDirectory(): string {
  const path = process.env[WORKSPACE_VARIABLE]?.replace(/^~(?=[/\\]|$)/, homedir);
  return path && isAbsolute(path) ? path : process.cwd();
}
