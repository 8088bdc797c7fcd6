import type { DeskClient, HandoffRow } from '../client/index.ts';
import { formatCount } from '../common/text.ts';
import { countTokens } from '../common/tokens.ts';
import { listUncommittedPaths, readWorkingState } from '../workspace/branches/state.ts';
import { resolveLocation } from '../workspace/location.ts';
import { isSecretPath } from '../workspace/secrets.ts';
import { markConversation } from './hooks/markers.ts';
import { readConversation } from './transcripts/digest.ts';
import { createDraftBrief, type DraftBrief } from './transcripts/draft.ts';
import type { RecentConversation } from './transcripts/recent.ts';

/** All that continuing a conversation would store. Until then it is only in memory. */
export interface Continuation {
  conversation: RecentConversation;
  /** The title of the product that stalled. */
  agent: string;
  worktree: string;
  brief: DraftBrief;
  budget: number;
  /** The handoff that the conversation holds, which moves instead of a new one being made. */
  held?: Pick<HandoffRow, 'id' | 'revision' | 'to'>;
  text: string;
  textTokens: number;
  /** The files whose diff is attached. */
  uncommitted: string[];
  notices: string[];
}

export async function prepareContinuation(
  desk: DeskClient,
  conversation: RecentConversation,
): Promise<Continuation> {
  const [digest, { held, movedTo, budget }] = await Promise.all([
    readConversation(desk.root, conversation),
    desk.call('conversation_work', { conversation: conversation.id }),
  ]);
  const { agent, worktree, text, unreadableLines } = digest;
  const uncommitted = resolveLocation(worktree).gitDir
    ? listUncommittedPaths(await readWorkingState(worktree))
    : [];
  const notices = [
    movedTo && `${movedTo.to} already continues this conversation, as ${movedTo.id} (${movedTo.status}).`,
    held &&
      `${held.id} moves with it: ${held.to} is told to stop, and the return still goes to ${held.from}.`,
    digest.omission,
    unreadableLines > 0 &&
      `Skipped ${formatCount(unreadableLines, 'unfinished or damaged line')} of the transcript.`,
  ];
  return {
    conversation,
    agent,
    worktree,
    brief: createDraftBrief(digest, budget, held?.brief),
    budget,
    held: held ? { id: held.id, revision: held.brief.number, to: held.to } : undefined,
    text,
    textTokens: countTokens(text),
    uncommitted: uncommitted.filter((path) => !isSecretPath(path)),
    notices: notices.filter((notice) => typeof notice === 'string'),
  };
}

/** The product's name, numbered if that lane is in use, so that no running conversation takes the work. */
export async function findUnusedLaneName(desk: DeskClient, product: string): Promise<string> {
  for (let number = 1; ; number++) {
    const name = number === 1 ? product : `${product}-${number}`;
    const [lanes, waiting] = await Promise.all([
      desk.list('lanes', { of: name }),
      desk.list('handoffs', { of: name, status: 'open', limit: 1 }),
    ]);
    if (lanes.items.length + waiting.items.length === 0) return name;
  }
}

/** Stores the conversation and the brief, and queues a notice for the first agent. The caller starts the second. */
export async function storeContinuation(
  desk: DeskClient,
  prepared: Continuation,
  brief: DraftBrief,
  to: string,
) {
  const { conversation, agent, worktree, held, text: transcript } = prepared;
  const heldHandoff = held && { held: held.id, revision: held.revision };
  const input = { conversation: conversation.id, agent, worktree, transcript, to, ...brief, ...heldHandoff };
  const reply = await desk.reply('continue_work', input);
  markConversation(conversation.id, desk.root);
  return reply;
}
