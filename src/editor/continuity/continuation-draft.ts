import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import {
  type Continuation,
  findUnusedLaneName,
  prepareContinuation,
  storeContinuation,
} from '../../agents/continuation.ts';
import { requireAgent, getCurrentMachine } from '../../agents/index.ts';
import {
  type RecentConversation,
  RECENT_CONVERSATION_COUNT,
  listRecentConversations,
} from '../../agents/transcripts/recent.ts';
import { DeskError } from '../../protocol/errors.ts';
import { CHAT_PRODUCT } from '../../protocol/lanes.ts';
import type { ContinueAction, ContinueBrief, ContinueModel } from '../../webview/continue/model.ts';
import { formatRelativeTime, joinLabels } from '../../webview/shared/labels.ts';
import { resolveCommit } from '../../workspace/git.ts';
import { isTerminalStarter, startReservedAgent } from '../agents/agent-start.ts';
import { setLanePreference } from '../agents/lane-preferences.ts';
import { type Starter, listUsableStarters } from '../agents/starters.ts';
import { runCommand, showError } from '../shell/commands.ts';
import type { Desk, Target } from '../shell/desk.ts';
import { DraftStorage } from '../shell/draft-storage.ts';
import type { Shell } from '../shell/feature.ts';
import { askPagedChoice } from '../shell/paged-choice.ts';
import { type Choice, withProgress } from '../shell/prompts.ts';
import { encodeWorktreeFileId } from './diffs.ts';

const PREVIEW_LENGTH = 3000;

/** What outlives a reload, for each conversation that has a draft. Its text is not among it. */
interface SavedDraft {
  id: string;
  conversation: RecentConversation;
  edits?: { brief: ContinueBrief; successor: string };
}

type PreparedDraft = Continuation & { successors: Choice<Starter>[] };

/** The latest draft's conversation, as it was read. */
let cached: { id: string; prepared: Promise<PreparedDraft> } | undefined;

const getStorageKey = (desk: Desk) => `continueDrafts ${desk.root}`;

function listSavedDrafts(shell: Shell, desk: Desk): SavedDraft[] {
  return new DraftStorage(shell.context).get<SavedDraft[]>(getStorageKey(desk)) ?? [];
}

/** Undefined discards it. Other drafts are kept only if they were edited. */
function saveDraft(shell: Shell, { desk, id }: Target, draft: SavedDraft | undefined): void {
  const others = listSavedDrafts(shell, desk).filter((other) => other.id !== id && other.edits);
  new DraftStorage(shell.context).update(getStorageKey(desk), draft ? [draft, ...others] : others);
}

function getSavedDraft(shell: Shell, { desk, id }: Target): SavedDraft {
  const saved = listSavedDrafts(shell, desk).find((draft) => draft.id === id);
  if (saved) return saved;
  throw new DeskError('not_found', 'This draft was continued or discarded. Run Continue In… again.');
}

/** Reads the transcript once for a draft, and once more after a reload. */
function prepareDraft(shell: Shell, target: Target): Promise<PreparedDraft> {
  const { id, conversation } = getSavedDraft(shell, target);
  if (cached?.id === id) return cached.prepared;
  const prepared = prepareContinuation(target.desk.client, conversation).then(async (continuation) => ({
    ...continuation,
    successors: await listSuccessors(shell, target.desk, continuation),
  }));
  cached = { id, prepared };
  prepared.catch(() => (cached = undefined));
  return prepared;
}

async function pickConversation(
  shell: Shell,
  desk: Desk,
  lane: string | undefined,
): Promise<RecentConversation> {
  const laneRow = lane ? await desk.findLane(lane) : undefined;
  if (laneRow?.conversation) {
    const laneConversation = (await listRecentConversations(getCurrentMachine(), desk.root)).items.find(
      ({ id }) => id === laneRow.conversation,
    );
    if (laneConversation) return laneConversation;
  }
  const editedIds = listSavedDrafts(shell, desk).flatMap(({ conversation, edits }) =>
    edits ? [conversation.id] : [],
  );
  return askPagedChoice('Continue which conversation?', RECENT_CONVERSATION_COUNT, async (limit) => {
    const { items, hasMore } = await listRecentConversations(getCurrentMachine(), desk.root, limit);
    if (items.length === 0 && !hasMore) {
      throw new DeskError(
        'not_found',
        `No Claude Code or Codex conversation of ${desk.name} is on this machine.`,
      );
    }
    const choices = items.map((conversation) => {
      const { id, title, product, worktree, updatedAt, stoppedBy } = conversation;
      const worktreeName = worktree !== desk.root && basename(worktree);
      const description = joinLabels(
        requireAgent(product).title,
        worktreeName,
        formatRelativeTime(updatedAt),
        editedIds.includes(id) && 'has your draft',
      );
      return { label: title, description, detail: stoppedBy, value: conversation };
    });
    return { choices, hasMore };
  });
}

/** The product that stalled comes after the others, and the chat can work only in this window's worktree. */
async function listSuccessors(shell: Shell, desk: Desk, { conversation, worktree }: Continuation) {
  const getRank = ({ value }: Choice<Starter>) =>
    value === 'copy' ? 2 : Number(value === conversation.product);
  return (await listUsableStarters(shell, desk))
    .filter(({ value }) => value !== CHAT_PRODUCT || worktree === desk.client.worktree)
    .toSorted((a, b) => getRank(a) - getRank(b));
}

/** Returns the target of the draft's page. */
export async function createContinuationDraft(shell: Shell, desk: Desk, lane?: string): Promise<Target> {
  const conversation = await pickConversation(shell, desk, lane);
  const earlier = listSavedDrafts(shell, desk).find((draft) => draft.conversation.id === conversation.id);
  const target = { desk, id: earlier?.id ?? `Draft ${randomUUID()}` };
  saveDraft(shell, target, { ...earlier, id: target.id, conversation });
  cached = undefined;
  await withProgress('Reading the conversation', () => prepareDraft(shell, target));
  return target;
}

export async function loadDraftText(shell: Shell, target: Target): Promise<string> {
  return (await prepareDraft(shell, target)).text;
}

export async function loadDraftModel(shell: Shell, target: Target): Promise<ContinueModel> {
  const { agent, conversation, worktree, brief, budget, textTokens, text, uncommitted, notices, successors } =
    await prepareDraft(shell, target);
  const { edits } = getSavedDraft(shell, target);
  const successor = successors.find(({ value }) => value === edits?.successor) ?? successors[0];
  return {
    agent,
    title: conversation.title,
    worktree: basename(worktree),
    brief: edits?.brief ?? brief,
    successor: successor?.value ?? '',
    budget,
    textTokens,
    ending: text.slice(-PREVIEW_LENGTH).toWellFormed(),
    uncommitted,
    notices,
    successors: successors.map(({ value, label }) => [value, value === 'copy' ? 'another agent' : label]),
  };
}

export interface DraftPage {
  close: () => void;
  getTextUri: () => vscode.Uri;
}

export async function handleDraftAction(
  shell: Shell,
  page: DraftPage,
  action: ContinueAction,
  target: Target,
) {
  const { desk } = target;
  const closeDraft = () => {
    saveDraft(shell, target, undefined);
    cached = undefined;
    page.close();
  };
  if (action.type === 'discard') return closeDraft();
  if (action.type === 'edit') {
    const edits = { brief: action.brief, successor: action.successor };
    return saveDraft(shell, target, { ...getSavedDraft(shell, target), edits });
  }
  const prepared = await prepareDraft(shell, target);
  if (action.type === 'showText') return vscode.commands.executeCommand('vscode.open', page.getTextUri());
  if (action.type === 'showFile') {
    const { worktree } = prepared;
    return runCommand('showLaneFile', {
      desk,
      id: encodeWorktreeFileId(worktree, await resolveCommit(worktree), action.path),
    });
  }
  const starter = prepared.successors.find(({ value }) => value === action.successor)?.value ?? 'copy';
  const lane = await findUnusedLaneName(desk.client, starter === 'copy' ? 'successor' : starter);
  const { id } = (await storeContinuation(desk.client, prepared, action.brief, lane)).data;
  closeDraft();
  await setLanePreference(shell, desk, lane, { starter });
  try {
    await desk.client.call('reserve', { id, newConnection: isTerminalStarter(starter) });
    await startReservedAgent(shell, { desk, lane, id }, starter);
  } catch (error) {
    // The page, which would show it, has closed.
    void showError(shell, error);
  }
}
