import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../../common/directories.ts';
import { getUserDirectory } from '../../protocol/user-directory.ts';

// Hooks run in every conversation on the machine. A marker file says that one has to do with a desk, and where
// that is, so that the others cost no request and start no host, and so that an agent's `cd` loses nothing.

const MARKER_TTL_MS = 30 * 86_400_000;

const getMarkerDirectory = (): string => join(getUserDirectory(), 'conversations');
const getMarkerPath = (conversation: string): string =>
  join(getMarkerDirectory(), `${encodeURIComponent(conversation)}.txt`);

/** A directory in the repository whose desk the conversation's hooks ask. */
export function readConversationDirectory(conversation: string): string | undefined {
  try {
    return readFileSync(getMarkerPath(conversation), 'utf8') || undefined;
  } catch {
    return undefined;
  }
}

export function markConversation(conversation: string, cwd: string): void {
  mkdirSync(getMarkerDirectory(), { recursive: true, mode: 0o700 });
  for (const path of listDirectory(getMarkerDirectory()).map((name) => join(getMarkerDirectory(), name))) {
    const modifiedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - modifiedAt > MARKER_TTL_MS) rmSync(path, { force: true });
  }
  writeFileSync(getMarkerPath(conversation), cwd);
}

const MAX_LAST_MESSAGE_LENGTH = 2000;
const getLastMessagePath = (conversation: string): string => `${getMarkerPath(conversation)}.said`;

/** Kept on this machine and out of the desk, because the agent said it to the person and to nobody else. */
export function saveLastMessage(conversation: string, text: string): void {
  writeFileSync(getLastMessagePath(conversation), text.slice(0, MAX_LAST_MESSAGE_LENGTH), { mode: 0o600 });
}

export function readLastMessage(conversation: string): { text: string; at: number } | undefined {
  const stat = statSync(getLastMessagePath(conversation), { throwIfNoEntry: false });
  return (
    stat && { text: readFileSync(getLastMessagePath(conversation), 'utf8'), at: Math.round(stat.mtimeMs) }
  );
}
