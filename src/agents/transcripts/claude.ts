import { join } from 'node:path';
import { listDirectory } from '../../common/directories.ts';
import { extractContentText, getArrayAt, getStringAt, getValueAt } from '../untyped-json.ts';
import type { TranscriptEvent, Todo, TranscriptFormat } from './format.ts';

/** A longer directory name is cut here and given a hash. */
const MAX_DIRECTORY_NAME_LENGTH = 200;
const EDITING_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];
// What Claude Code puts into the person's turn by itself.
const INJECTED_TAGS = /<(system-reminder|ide_[a-z_]+)>[^]*?<\/\1>/g;
const GENERATED_MESSAGE = /^(?:<(?:local-command-|bash-|task-notification)|\[Request interrupted)/;

function parseUserMessage(content: unknown, after?: string): TranscriptEvent[] {
  const text = extractContentText(content).replace(INJECTED_TAGS, '').trim();
  const readTag = (tag: string) => new RegExp(`<${tag}>([^]*?)</${tag}>`).exec(text)?.[1]?.trim();
  if (!text.startsWith('<command-'))
    return text && !GENERATED_MESSAGE.test(text) ? [{ kind: 'asked', text, after }] : [];
  // With no arguments, a slash command is nearly always about the program and not the work.
  const [name, commandArgs] = [readTag('command-name'), readTag('command-args')];
  const isWork = commandArgs && text.startsWith('<command-message>');
  return isWork ? [{ kind: 'asked', text: `${name} ${commandArgs}`, after }] : [];
}

const isHuman = (origin: unknown) => ['', 'human'].includes(getStringAt(origin, 'kind'));

class ClaudeTranscriptReader {
  readonly #tasks = new Map<string, Todo>();
  /** Calls that count only once they have succeeded. */
  readonly #pending = new Map<string, { tool: string; input: unknown }>();

  read(entry: unknown): TranscriptEvent[] {
    if (getValueAt(entry, 'isSidechain') === true || getValueAt(entry, 'isMeta') === true) return [];
    const content = getValueAt(entry, 'message', 'content');
    switch (getStringAt(entry, 'type')) {
      case 'assistant':
        if (getValueAt(entry, 'isApiErrorMessage') === true)
          return [{ kind: 'stopped', text: extractContentText(content) }];
        if (getStringAt(entry, 'message', 'model') === '<synthetic>') return [];
        return getArrayAt(content).flatMap((block) => this.#readAssistantBlock(block));
      case 'user': {
        if (getValueAt(entry, 'isCompactSummary') === true)
          return [{ kind: 'summarised', text: extractContentText(content) }];
        const results = getArrayAt(content).filter((block) => getStringAt(block, 'type') === 'tool_result');
        if (results.length > 0)
          return results.flatMap((block) => this.#readToolResult(block, getValueAt(entry, 'toolUseResult')));
        return isHuman(getValueAt(entry, 'origin'))
          ? parseUserMessage(content, getStringAt(entry, 'parentUuid') || undefined)
          : [];
      }
      case 'attachment': {
        // Typed while the agent was at work.
        const attachment = getValueAt(entry, 'attachment');
        const isQueued =
          getStringAt(attachment, 'type') === 'queued_command' && isHuman(getValueAt(attachment, 'origin'));
        return isQueued ? parseUserMessage(getValueAt(attachment, 'prompt')) : [];
      }
      default:
        return [];
    }
  }

  #readAssistantBlock(block: unknown): TranscriptEvent[] {
    const type = getStringAt(block, 'type');
    if (type === 'text') return [{ kind: 'said', text: getStringAt(block, 'text') }];
    if (type !== 'tool_use') return [];
    const [id, tool, input] = [
      getStringAt(block, 'id'),
      getStringAt(block, 'name'),
      getValueAt(block, 'input'),
    ];
    if (tool === 'ExitPlanMode' && getStringAt(input, 'plan'))
      return [{ kind: 'planned', text: getStringAt(input, 'plan') }];
    if (tool === 'TodoWrite') {
      const todos = getArrayAt(input, 'todos').map((todo) => ({
        text: getStringAt(todo, 'content'),
        status: getStringAt(todo, 'status'),
      }));
      return [{ kind: 'listed', todos }];
    }
    if (EDITING_TOOLS.includes(tool) || tool.startsWith('Task')) this.#pending.set(id, { tool, input });
    return [{ kind: 'called', id, tool, input }];
  }

  #readToolResult(block: unknown, details: unknown): TranscriptEvent[] {
    const id = getStringAt(block, 'tool_use_id');
    const result: TranscriptEvent = {
      kind: 'result',
      id,
      text: extractContentText(getValueAt(block, 'content')),
    };
    const call = this.#pending.get(id);
    this.#pending.delete(id);
    if (!call || getValueAt(block, 'is_error') === true) return [result];
    const { tool, input } = call;
    if (EDITING_TOOLS.includes(tool)) {
      return [
        result,
        { kind: 'edited', paths: [getStringAt(input, 'file_path') || getStringAt(input, 'notebook_path')] },
      ];
    }
    if (tool !== 'TaskCreate' && tool !== 'TaskUpdate') return [result];
    const key = getStringAt(details, 'task', 'id') || getStringAt(input, 'taskId');
    const before = this.#tasks.get(key);
    const text = getStringAt(input, 'subject') || before?.text;
    const status = getStringAt(input, 'status') || (before?.status ?? 'pending');
    if (!text || status === 'deleted') this.#tasks.delete(key);
    else this.#tasks.set(key, { text, status });
    return [result, { kind: 'listed', todos: [...this.#tasks.values()] }];
  }
}

export const claudeFormat: TranscriptFormat = {
  product: 'claude',

  async listFiles({ env, home }, worktrees) {
    const projects = join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'projects');
    // A directory is named after where the agent was started, which may be below the top of a worktree.
    const prefixes = worktrees
      .flatMap((worktree) => [worktree, worktree.normalize('NFC')])
      .map((worktree) =>
        worktree
          .replace(/[^a-z\d]/gi, '-')
          .slice(0, MAX_DIRECTORY_NAME_LENGTH)
          .toLowerCase(),
      );
    return listDirectory(projects)
      .filter((directory) => prefixes.some((prefix) => directory.toLowerCase().startsWith(prefix)))
      .flatMap((directory) =>
        listDirectory(join(projects, directory)).map((name) => join(projects, directory, name)),
      )
      .filter((path) => path.endsWith('.jsonl'));
  },

  identify: (entry) =>
    getValueAt(entry, 'isSidechain') === true
      ? {}
      : { id: getStringAt(entry, 'sessionId'), cwd: getStringAt(entry, 'cwd') },

  reader() {
    const reader = new ClaudeTranscriptReader();
    return (entry) => reader.read(entry);
  },
};
