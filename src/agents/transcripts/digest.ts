import { relative, resolve, sep } from 'node:path';
import { hasErrorCode } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import { isPathInside } from '../../workspace/paths.ts';
import { requireAgent } from '../products/index.ts';
import { readJsonLines } from './entries.ts';
import type { TranscriptEvent, Todo } from './format.ts';
import { TRANSCRIPT_FORMATS, findContainingWorktree, type RecentConversation } from './recent.ts';
import { ConversationRecord } from './record.ts';

/** The state of the work at one point of a conversation. */
interface WorkState {
  plan?: string;
  todos?: Todo[];
  lastMessage?: string;
  stoppedBy?: string;
}

export interface ConversationDigest extends WorkState {
  /** The product's title. */
  agent: string;
  /** Where the agent last worked. */
  worktree: string;
  /** What the person asked for, in order. */
  asks: string[];
  /** Files of the worktree that the agent's editing tools changed, the latest last. */
  files: string[];
  /** The conversation as it will be stored. */
  text: string;
  omission?: string;
  unreadableLines: number;
}

/** More than any brief has room for. */
const MAX_REQUEST_LENGTH = 20_000;

interface Turn {
  text: string;
  after?: string;
  position: number;
  before: WorkState;
}

function applyEvent(state: WorkState, event: TranscriptEvent): WorkState {
  if (event.kind === 'listed') return { ...state, todos: event.todos };
  if (event.kind === 'called') return { ...state, stoppedBy: undefined };
  if (!('text' in event) || !event.text.trim()) return state;
  if (event.kind === 'said') return { ...state, lastMessage: event.text, stoppedBy: undefined };
  if (event.kind === 'planned') return { ...state, plan: event.text, todos: undefined };
  return event.kind === 'stopped' ? { ...state, stoppedBy: event.text } : state;
}

class Conversation {
  readonly turns: Turn[] = [];
  readonly edited = new Set<string>();
  readonly record: ConversationRecord;
  state: WorkState = {};
  cwd: string;
  readonly #turnAfter = new Map<string | undefined, number>();

  constructor(agent: string, cwd: string) {
    this.record = new ConversationRecord(agent);
    this.cwd = cwd;
  }

  add(event: TranscriptEvent): void {
    if (event.kind === 'rewound') this.#rewind(Math.max(0, this.turns.length - event.questions));
    if (event.kind === 'asked' && event.text.trim()) {
      const { text, after } = event;
      const replaced = this.#turnAfter.get(after);
      if (replaced !== undefined) this.#rewind(replaced);
      if (after) this.#turnAfter.set(after, this.turns.length);
      this.turns.push({
        text: text.slice(0, MAX_REQUEST_LENGTH),
        after,
        position: this.record.position,
        before: this.state,
      });
    }
    for (const path of event.kind === 'edited' ? event.paths : []) {
      const file = resolve(this.cwd, path);
      this.edited.delete(file);
      this.edited.add(file);
    }
    this.state = applyEvent(this.state, event);
    this.record.add(event);
  }

  /** What the person took back is no part of the work. Edits may have outlived it, so they still count. */
  #rewind(turn: number): void {
    const undone = this.turns.splice(turn);
    for (const { after } of undone) this.#turnAfter.delete(after);
    if (!undone[0]) return;
    this.state = undone[0].before;
    this.record.rewind(undone[0].position);
  }
}

/** Reads a whole transcript as a stream. It asks no model and stores nothing. */
export async function readConversation(
  root: string,
  selected: Pick<RecentConversation, 'product' | 'path' | 'worktree'>,
  signal?: AbortSignal,
): Promise<ConversationDigest> {
  const format = TRANSCRIPT_FORMATS[selected.product];
  const agent = requireAgent(selected.product).title;
  const conversation = new Conversation(agent, selected.worktree);
  const read = format.reader();
  let { worktree } = selected;
  let unreadableLines = 0;
  try {
    for await (const entry of readJsonLines(selected.path, { signal })) {
      if (entry === undefined) unreadableLines++;
      const { cwd } = format.identify(entry);
      if (cwd && cwd !== conversation.cwd) {
        conversation.cwd = cwd;
        worktree = findContainingWorktree(root, cwd) ?? worktree;
      }
      for (const event of read(entry)) conversation.add(event);
    }
  } catch (error) {
    throw hasErrorCode(error, 'ENOENT')
      ? new DeskError('not_found', `${agent} has deleted that conversation.`)
      : error;
  }
  if (conversation.turns.length === 0) {
    throw new DeskError('invalid', `${selected.path} holds nothing that the person asked of ${agent}.`);
  }
  const files = [...conversation.edited]
    .filter((file) => isPathInside(worktree, file))
    .map((file) => relative(worktree, file).split(sep).join('/'));
  const asks = conversation.turns.map(({ text }) => text);
  return {
    agent,
    worktree,
    asks,
    files,
    unreadableLines,
    ...conversation.state,
    ...conversation.record.finish(),
  };
}
