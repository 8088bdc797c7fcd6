import { findCharacterStart, joinLines, truncateToLine, formatCount } from '../../common/text.ts';
import { countTokens } from '../../common/tokens.ts';
import type { Brief } from '../../core/api.ts';
import { parseLaunchPrompt } from '../launch.ts';
import type { ConversationDigest } from './digest.ts';
import { formatTodoLines } from './record.ts';
import { maskSecrets } from './secrets.ts';

export interface DraftBrief extends Brief {
  /** The current state of the work. */
  note: string;
}

/** What the fixed sentences take, with some room left for the person's edits. */
const RESERVED_TOKENS = 300;
const MIN_TOKENS = 200;

/** As much of the start as fits. The rest is in the stored conversation. */
function truncateToTokens(fullText: string, tokens: number): string {
  let text = maskSecrets(fullText).trim();
  for (let size = countTokens(text); size > tokens && text.length > 1; size = countTokens(text)) {
    text = `${text.slice(0, findCharacterStart(text, Math.floor((0.95 * text.length * tokens) / size) - 1))}…`;
  }
  return text;
}

/** The last of the items that fit together, and how many came before them. */
function selectLatestItems(items: string[], tokens: number, noun: string): string[] {
  const selected: string[] = [];
  let availableTokens = tokens;
  for (const item of items.toReversed()) {
    if (availableTokens < 10) break;
    const text = truncateToTokens(
      item,
      selected.length === 0 ? availableTokens : Math.min(availableTokens, tokens / 3),
    );
    selected.unshift(text);
    availableTokens -= countTokens(text) + 2;
  }
  const omittedCount = items.length - selected.length;
  return omittedCount > 0 ? [`(${formatCount(omittedCount, `earlier ${noun}`)})`, ...selected] : selected;
}

function formatPlan({ plan, todos = [] }: ConversationDigest, tokens: number): string | undefined {
  const open = todos.filter(({ status }) => status !== 'completed');
  const all = formatTodoLines(todos).join('\n');
  const done = `(${formatCount(todos.length - open.length, 'item')} done)`;
  const list = truncateToTokens(
    countTokens(all) <= tokens * 0.6 ? all : joinLines(done, ...formatTodoLines(open)),
    tokens * 0.6,
  );
  const parts = [
    plan && `Its plan:\n${truncateToTokens(plan, tokens - countTokens(list))}`,
    list && `Its to-do list:\n${list}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

function formatFilesLine(heading: string, files: string[], tokens: number): string | undefined {
  return files.length > 0 ? `${heading}: ${selectLatestItems(files, tokens, 'file').join(', ')}` : undefined;
}

/**
 * A brief that fits the budget, with no model call. `held` is the brief that the agent was working to, which then
 * stays as it is.
 */
export function createDraftBrief(
  digest: ConversationDigest,
  budget: number,
  held?: Brief & { tokens: number },
): DraftBrief {
  const { agent, stoppedBy, lastMessage } = digest;
  const availableTokens = Math.max(MIN_TOKENS, budget - RESERVED_TOKENS - (held?.tokens ?? 0));
  const requests = digest.asks.filter((request) => !parseLaunchPrompt(request));
  const [first, later] = held ? [undefined, requests] : [requests[0], requests.slice(1)];
  const laterList = selectLatestItems(later, availableTokens * 0.2, 'request').map(
    (request) => `- ${request.replaceAll('\n', '\n  ')}`,
  );
  const laterRequests = later.length > 0 && joinLines('Later the person asked, in this order:', ...laterList);
  const joinParagraphs = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join('\n\n');
  const note = joinParagraphs(
    `${agent} began this and stopped${stoppedBy ? ` (${truncateToLine(maskSecrets(stoppedBy), 120)})` : ''}. Carry on from there, in the same worktree. Its conversation is an artifact of this brief: search it for exact details.`,
    held && laterRequests,
    formatPlan(digest, availableTokens * 0.28),
    lastMessage && `Its last message:\n${truncateToTokens(lastMessage, availableTokens * 0.17)}`,
    formatFilesLine('Files that it edited', digest.files, availableTokens * 0.1),
  );
  if (held) {
    const { objective, output, sources, boundaries } = held;
    return { objective, output, sources, boundaries, note };
  }
  return {
    objective: joinParagraphs(
      first ? truncateToTokens(first, availableTokens * 0.25) : `Finish what ${agent} was doing.`,
      laterRequests,
    ),
    output: 'The rest of what was asked for, and a return that says what you did and how you checked it.',
    sources:
      'The stored conversation, the uncommitted changes that are attached, and the files as they are now.',
    boundaries:
      'Keep to what the person asked for. Build on the work so far: do not start again or discard it.',
    note,
  };
}
