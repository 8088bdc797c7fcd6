import { stripVTControlCharacters } from 'node:util';
import { findCharacterStart, formatCount } from '../../common/text.ts';
import { getArrayAt, getStringAt } from '../untyped-json.ts';
import type { TranscriptEvent, Todo } from './format.ts';
import { maskSecrets, mentionsSecretFile } from './secrets.ts';

/** Escapes can double it, and it must still fit one request. */
export const MAX_RECORD_BYTES = 3 * 2 ** 20;
const MAX_LENGTHS = { message: 100_000, call: 2000, result: 4000 };
/** What goes first when a conversation is too long to keep whole. */
const EVICTION_ORDER = ['result', 'call', 'message'] as const;

interface Passage {
  sort: keyof typeof MAX_LENGTHS;
  text: string;
  bytes: number;
  /** Its position in the conversation. */
  index: number;
}

/** The start and the end, which is where a command's verdict stands. */
function truncateMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const [head, tail] = [
    findCharacterStart(text, limit >> 1),
    findCharacterStart(text, text.length - (limit >> 1)),
  ];
  return `${text.slice(0, head)}\n[… ${formatCount(tail - head, 'character')} left out …]\n${text.slice(tail)}`;
}

export function formatTodoLines(todos: Todo[]): string[] {
  return todos.map(({ text, status }) =>
    status === 'completed' ? `- [x] ${text}` : `- [ ] ${text}${status === 'in_progress' ? ' (begun)' : ''}`,
  );
}

/** A command or a path where a call has one, since the content of an edit is in the diff. */
function formatCallInput(input: unknown): string {
  if (typeof input === 'string') return input;
  const named = ['command', 'cmd', 'file_path', 'notebook_path']
    .map((key) => getStringAt(input, key))
    .find(Boolean);
  return named ?? (getArrayAt(input, 'command').join(' ') || JSON.stringify(input ?? {}));
}

/** A conversation's text as it will be stored. However long the transcript, it holds a bounded amount. */
export class ConversationRecord {
  readonly #agent: string;
  #passages: Passage[] = [];
  #bytes = 0;
  #count = 0;
  readonly #dropped = { result: 0, call: 0, message: 0 };
  /** Calls whose result is still to come, and whether that must be withheld. */
  readonly #open = new Map<string, boolean>();

  constructor(agent: string) {
    this.#agent = agent;
  }

  /** A position for `rewind`. */
  get position(): number {
    return this.#count;
  }

  rewind(position: number): void {
    this.#keep(({ index }) => index < position);
  }

  add(event: TranscriptEvent): void {
    const pushMessage = (heading: string, text: string) => this.#push('message', `\n## ${heading}\n`, text);
    switch (event.kind) {
      case 'asked':
        return pushMessage('Person', event.text);
      case 'said':
        return pushMessage(this.#agent, event.text);
      case 'planned':
        return pushMessage('Plan', event.text);
      case 'summarised':
        return pushMessage('Summary at compaction', event.text);
      case 'stopped':
        return pushMessage('Stopped', event.text);
      case 'listed':
        return this.#push('call', '\nTo do:\n', formatTodoLines(event.todos).join('\n'));
      case 'called': {
        const text = formatCallInput(event.input);
        const isSecret = mentionsSecretFile(text);
        this.#open.set(event.id, isSecret);
        // The call itself may hold the file's new content.
        const displayText = isSecret
          ? '(left out, with its output: it names a file that may hold secrets)'
          : text;
        return this.#push('call', `\n> ${event.tool}: `, displayText);
      }
      case 'result': {
        const isShown = this.#open.get(event.id) === false;
        this.#open.delete(event.id);
        return isShown ? this.#push('result', '', event.text) : undefined;
      }
      case 'edited':
      case 'rewound':
    }
  }

  /** The text, and a sentence on what did not fit if anything did not. */
  finish(): { text: string; omission?: string } {
    this.#trim();
    const { result, call, message: pushMessage } = this.#dropped;
    const lost = [
      result > 0 && formatCount(result, 'tool output'),
      call > 0 && formatCount(call, 'tool call'),
      pushMessage > 0 && formatCount(pushMessage, 'message'),
    ].filter(Boolean);
    const omission =
      lost.length > 0 ? `To stay within 3 MB, the oldest ${lost.join(', ')} are left out.` : undefined;
    const heading = [`# A conversation with ${this.#agent}`, ...(omission ? [omission] : [])];
    return { text: `${[...heading, ...this.#passages.map(({ text }) => text)].join('\n')}\n`, omission };
  }

  #push(sort: Passage['sort'], prefix: string, fullText: string): void {
    if (!fullText.trim()) return;
    // Masked before the cut, which could leave half of a secret unrecognised.
    const masked = maskSecrets(stripVTControlCharacters(fullText));
    const text = prefix + truncateMiddle(masked.trimEnd(), MAX_LENGTHS[sort]);
    // A copy, because a slice would keep its whole source in memory.
    const encoded = Buffer.from(text.replace(/[^\P{Cc}\n\t]/gu, ''));
    this.#passages.push({ sort, text: encoded.toString(), bytes: encoded.length + 1, index: this.#count++ });
    this.#bytes += encoded.length + 1;
    if (this.#bytes > 2 * MAX_RECORD_BYTES) this.#trim();
  }

  #trim(): void {
    for (const sort of EVICTION_ORDER) {
      let excess = this.#bytes - MAX_RECORD_BYTES;
      if (excess <= 0) return;
      this.#keep((passage, position) => {
        if (excess <= 0 || passage.sort !== sort || position === 0) return true;
        excess -= passage.bytes;
        this.#dropped[sort]++;
        return false;
      });
    }
  }

  #keep(isKept: (passage: Passage, position: number) => boolean): void {
    this.#passages = this.#passages.filter(isKept);
    this.#bytes = this.#passages.reduce((sum, { bytes }) => sum + bytes, 0);
  }
}
