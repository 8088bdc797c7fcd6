import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import { dirname, isAbsolute } from 'node:path';
import { truncateToLine } from '../../common/text.ts';
import { listWorktrees, resolveLocation } from '../../workspace/location.ts';
import { parseLaunchPrompt } from '../launch.ts';
import type { Machine } from '../machine.ts';
import { claudeFormat } from './claude.ts';
import { codexFormat } from './codex.ts';
import { readJsonLines } from './entries.ts';
import type { TranscriptFormat } from './format.ts';

export const TRANSCRIPT_FORMATS = { claude: claudeFormat, codex: codexFormat };

export const RECENT_CONVERSATION_COUNT = 20;
/** Transcripts of other repositories have to be opened to be told apart. */
const MAX_OPENED_PER_LISTED = 50;
const HEAD_BYTES = 8 * 2 ** 20;
const TAIL_BYTES = 2 ** 18;

export interface RecentConversation {
  product: TranscriptFormat['product'];
  /** The agent's own id for it. */
  id: string;
  path: string;
  worktree: string;
  updatedAt: number;
  /** The first thing that the person asked, or what the desk started it on. */
  title: string;
  /** The error that ended its last turn, such as a usage limit. */
  stoppedBy?: string;
}

/** The worktree of this repository that a directory is in, or was in before it was deleted. */
export function findContainingWorktree(root: string, directory: string): string | undefined {
  if (!isAbsolute(directory)) return undefined;
  if (!existsSync(directory))
    return dirname(directory) === directory ? undefined : findContainingWorktree(root, dirname(directory));
  const location = resolveLocation(directory);
  return location.root === root ? location.worktree : undefined;
}

/** Launch prompts all look alike, so such a conversation is titled by its handoff and lane. */
function formatTitle(firstPrompt: string): string {
  const { lane, id } = parseLaunchPrompt(firstPrompt) ?? {};
  if (lane === undefined) return truncateToLine(firstPrompt, 200);
  return id === undefined ? `Lane ${lane}` : `${id} in lane ${lane}`;
}

interface Candidate {
  format: TranscriptFormat;
  path: string;
  size: number;
  updatedAt: number;
}

/** Another repository's transcript is closed again at the first entry that names its directory. */
async function readHead(root: string, { format, path }: Candidate) {
  const read = format.reader();
  let id: string | undefined;
  let worktree: string | undefined;
  for await (const entry of readJsonLines(path, { end: HEAD_BYTES })) {
    const identity = format.identify(entry);
    id ||= identity.id;
    if (identity.cwd) worktree ??= findContainingWorktree(root, identity.cwd);
    if (identity.isSubagent || (identity.cwd && !worktree)) return undefined;
    const first = read(entry).find((event) => event.kind === 'asked');
    if (first && id && worktree) return { id, worktree, title: formatTitle(first.text) };
  }
  return undefined;
}

async function readTail({ format, path, size }: Candidate): Promise<string | undefined> {
  const read = format.reader();
  let stoppedBy: string | undefined;
  for await (const entry of readJsonLines(path, { start: Math.max(0, size - TAIL_BYTES) })) {
    for (const event of read(entry)) {
      if (event.kind === 'said' || event.kind === 'called') stoppedBy = undefined;
      if (event.kind === 'stopped' && event.text) stoppedBy = truncateToLine(event.text, 200);
    }
  }
  return stoppedBy;
}

async function describeCandidate(root: string, candidate: Candidate): Promise<RecentConversation[]> {
  const head = await readHead(root, candidate);
  const { format, path, updatedAt } = candidate;
  return head
    ? [{ product: format.product, path, updatedAt, ...head, stoppedBy: await readTail(candidate) }]
    : [];
}

/** This repository's latest Claude Code and Codex conversations, the latest first. */
export async function listRecentConversations(
  machine: Machine,
  root: string,
  limit = RECENT_CONVERSATION_COUNT,
): Promise<{ items: RecentConversation[]; hasMore: boolean }> {
  const worktrees = listWorktrees(root);
  const candidates: Candidate[] = [];
  for (const format of Object.values(TRANSCRIPT_FORMATS)) {
    const addCandidate = async (path: string) => {
      const stat = await fs.stat(path).catch(() => undefined);
      if (stat?.isFile())
        candidates.push({ format, path, size: stat.size, updatedAt: Math.round(stat.mtimeMs) });
    };
    await Promise.all((await format.listFiles(machine, worktrees)).map(addCandidate));
  }
  const latest = candidates
    .toSorted((a, b) => b.updatedAt - a.updatedAt)
    .slice(0, limit * MAX_OPENED_PER_LISTED);
  const isScanCut = latest.length < candidates.length;
  const conversations: RecentConversation[] = [];
  while (latest.length > 0 && conversations.length <= limit) {
    // A file that has gone or cannot be read hides no other.
    const batch = latest
      .splice(0, RECENT_CONVERSATION_COUNT + 1)
      .map((candidate) => describeCandidate(root, candidate).catch(() => []));
    conversations.push(...(await Promise.all(batch)).flat());
  }
  return { items: conversations.slice(0, limit), hasMore: conversations.length > limit || isScanCut };
}
