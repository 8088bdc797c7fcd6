import fs from 'node:fs/promises';
import { join } from 'node:path';
import { extractContentText, getArrayAt, tryParseJson, getStringAt, getValueAt } from '../untyped-json.ts';
import type { TranscriptEvent, TranscriptFormat } from './format.ts';

/** The editor extension puts the open files first, and what the person typed under this heading. */
const REQUEST_HEADING = /^# Context from my IDE setup:[^]*?^## My request for Codex:\s*/m;

const parseUserMessage = (text: string): TranscriptEvent[] => [
  { kind: 'asked', text: text.replace(REQUEST_HEADING, '') },
];

function parseFileChanges(changes: unknown): TranscriptEvent[] {
  const entries = changes instanceof Object ? Object.entries(changes) : [];
  const paths = entries.flatMap(([path, change]) => [path, getStringAt(change, 'move_path')]);
  return [{ kind: 'edited', paths: paths.filter(Boolean) }];
}

function parseCompletedItem(item: unknown): TranscriptEvent[] {
  switch (getStringAt(item, 'type')) {
    case 'UserMessage':
      return parseUserMessage(extractContentText(getValueAt(item, 'content')));
    case 'FileChange':
      return getStringAt(item, 'status') === 'completed' ? parseFileChanges(getValueAt(item, 'changes')) : [];
    case 'Plan':
      return [{ kind: 'planned', text: getStringAt(item, 'text') }];
    default:
      return [];
  }
}

/** The person's words are taken from events, because the model's input mixes them with Codex's own. */
function parseEvent(event: unknown): TranscriptEvent[] {
  switch (getStringAt(event, 'type')) {
    case 'item_completed':
      return parseCompletedItem(getValueAt(event, 'item'));
    case 'user_message':
      return parseUserMessage(getStringAt(event, 'message'));
    case 'patch_apply_end':
      return getValueAt(event, 'success') === true ? parseFileChanges(getValueAt(event, 'changes')) : [];
    case 'thread_rolled_back':
      return [{ kind: 'rewound', questions: Number(getValueAt(event, 'num_turns')) }];
    case 'task_complete':
      return [{ kind: 'stopped', text: getStringAt(event, 'error', 'message') }];
    case 'error':
      return [{ kind: 'stopped', text: getStringAt(event, 'message') }];
    default:
      return [];
  }
}

function getCallArguments(item: unknown): unknown {
  return (
    getValueAt(item, 'input') ??
    tryParseJson(getStringAt(item, 'arguments')) ??
    getStringAt(item, 'arguments')
  );
}

function parseResponseItem(item: unknown): TranscriptEvent[] {
  const id = getStringAt(item, 'call_id');
  switch (getStringAt(item, 'type')) {
    case 'message':
      return getStringAt(item, 'role') === 'assistant'
        ? [{ kind: 'said', text: extractContentText(getValueAt(item, 'content')) }]
        : [];
    case 'function_call':
    case 'custom_tool_call': {
      const [tool, input] = [getStringAt(item, 'name'), getCallArguments(item)];
      if (tool !== 'update_plan') return [{ kind: 'called', id, tool, input }];
      const todos = getArrayAt(input, 'plan').map((step) => ({
        text: getStringAt(step, 'step'),
        status: getStringAt(step, 'status'),
      }));
      return [{ kind: 'listed', todos }];
    }
    case 'function_call_output':
    case 'custom_tool_call_output':
      return [{ kind: 'result', id, text: extractContentText(getValueAt(item, 'output')) }];
    default:
      return [];
  }
}

function parseEntry(entry: unknown): TranscriptEvent[] {
  const [type, payload] = [getStringAt(entry, 'type'), getValueAt(entry, 'payload')];
  if (type === 'event_msg') return parseEvent(payload);
  if (type === 'compacted') return [{ kind: 'summarised', text: getStringAt(payload, 'message') }];
  return type === 'response_item' ? parseResponseItem(payload) : [];
}

export const codexFormat: TranscriptFormat = {
  product: 'codex',

  async listFiles({ env, home }) {
    const sessions = join(env.CODEX_HOME || join(home, '.codex'), 'sessions');
    const names = await fs.readdir(sessions, { recursive: true }).catch(() => []);
    return names.filter((name) => name.endsWith('.jsonl')).map((name) => join(sessions, name));
  },

  identify(entry) {
    const [type, payload] = [getStringAt(entry, 'type'), getValueAt(entry, 'payload')];
    if (type === 'turn_context') return { cwd: getStringAt(payload, 'cwd') };
    if (type !== 'session_meta') return {};
    const isSubagent = getValueAt(payload, 'source', 'subagent') !== undefined;
    return { id: getStringAt(payload, 'id'), cwd: getStringAt(payload, 'cwd'), isSubagent };
  },

  reader: () => parseEntry,
};
