// Transcripts in the shapes that Claude Code and Codex write. test/clients checks the shapes against the real ones.

import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

export const formatJsonLines = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');

function saveTranscript(path, entries, id) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, formatJsonLines(entries));
  return { id, path };
}

const createAssistantEntry = (block) => ({
  type: 'assistant',
  message: { role: 'assistant', content: [block] },
});

export const claude = {
  asks: (content, overrides = {}) => ({ type: 'user', message: { role: 'user', content }, ...overrides }),
  says: (text) => createAssistantEntry({ type: 'text', text }),
  uses(name, input, output = 'ok', { isError = false, details = {} } = {}) {
    const id = randomUUID();
    const result = { type: 'tool_result', tool_use_id: id, content: output, is_error: isError };
    return [
      createAssistantEntry({ type: 'tool_use', id, name, input }),
      claude.asks([result], { toolUseResult: details }),
    ];
  },
  hitsLimit: () => ({ ...claude.says('Usage limit reached.'), isApiErrorMessage: true }),
  save(cwd, entries, { home = homedir(), id = randomUUID() } = {}) {
    const path = join(home, '.claude', 'projects', cwd.replace(/[^a-z\d]/gi, '-'), `${id}.jsonl`);
    return saveTranscript(
      path,
      entries.flat().map((entry) => ({ sessionId: id, cwd, ...entry })),
      id,
    );
  },
};

const createEvent = (payload) => ({ type: 'event_msg', payload });
const createResponseItem = (payload) => ({ type: 'response_item', payload });

export const codex = {
  event: createEvent,
  asks: (text) => [
    createResponseItem({
      type: 'message',
      role: 'user',
      content: [{ type: 'input_text', text: `Added by Codex. ${text}` }],
    }),
    createEvent({ type: 'item_completed', item: { type: 'UserMessage', content: [{ type: 'text', text }] } }),
  ],
  says: (text) =>
    createResponseItem({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }),
  uses(name, input, output = 'ok') {
    const id = randomUUID();
    return [
      createResponseItem({ type: 'function_call', name, arguments: JSON.stringify(input), call_id: id }),
      createResponseItem({ type: 'function_call_output', call_id: id, output }),
    ];
  },
  edits: (path) =>
    createEvent({
      type: 'item_completed',
      item: { type: 'FileChange', status: 'completed', changes: { [path]: {} } },
    }),
  save(cwd, entries, { home = homedir(), id = randomUUID(), source = 'cli' } = {}) {
    const path = join(home, '.codex', 'sessions', '2027', '01', '02', `rollout-${id}.jsonl`);
    return saveTranscript(
      path,
      [{ type: 'session_meta', payload: { id, cwd, source } }, ...entries.flat()],
      id,
    );
  },
};

/** Claude Code, part of the way through a change to `src/links.ts`, at its usage limit. */
export const createStalledTranscript = (root) => [
  claude.asks('Make short links expire after 30 days.'),
  claude.uses('TodoWrite', {
    todos: [
      { content: 'Store an expiry date', status: 'completed' },
      { content: 'Answer 410 for an expired link', status: 'in_progress' },
    ],
  }),
  claude.uses('Edit', { file_path: join(root, 'src', 'links.ts') }),
  claude.uses('Bash', { command: 'npm test' }, 'FAIL expiry: expected 410, got 302 for slug zebra42'),
  claude.says('The date is stored. The redirect still ignores it.'),
  claude.asks('Keep the old links working.'),
  claude.hitsLimit(),
];
