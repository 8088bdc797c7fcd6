import type { Machine } from '../machine.ts';

export interface Todo {
  text: string;
  status: string;
}

/** One thing that happened in a conversation, whichever product recorded it. */
export type TranscriptEvent =
  /** Two questions with the same `after` are a question and its replacement, after a rewind. */
  | { kind: 'asked'; text: string; after?: string }
  | { kind: 'said'; text: string }
  | { kind: 'called'; id: string; tool: string; input: unknown }
  | { kind: 'result'; id: string; text: string }
  | { kind: 'edited'; paths: string[] }
  | { kind: 'planned'; text: string }
  | { kind: 'listed'; todos: Todo[] }
  /** What the agent kept of the conversation when it compacted it. */
  | { kind: 'summarised'; text: string }
  /** The turn ended in an error, such as a usage limit. */
  | { kind: 'stopped'; text: string }
  | { kind: 'rewound'; questions: number };

export interface TranscriptFormat {
  product: 'claude' | 'codex';
  /** Files that may be of these worktrees. */
  listFiles(machine: Machine, worktrees: string[]): Promise<string[]>;
  /** What an entry says of its conversation, if anything. */
  identify(entry: unknown): { id?: string; cwd?: string; isSubagent?: boolean };
  /** A function that reads one transcript's entries in order. An entry of an unknown type gives nothing. */
  reader(): (entry: unknown) => TranscriptEvent[];
}
