import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { GetPromptResult, Prompt } from '@modelcontextprotocol/server';
import { truncateToLine } from '../common/text.ts';
import { isId, parseId } from '../protocol/ids.ts';
import { normalizeLaneName } from '../protocol/lanes.ts';

type PromptArguments = Record<string, string | undefined>;

function formatHandOffPrompt({ to = '' }: PromptArguments): string {
  const lane = normalizeLaneName(to);
  return `Hand off the work of this conversation with the handoffs tool handoff_send, ${lane ? `to the lane ${lane}` : 'to the lane that suits it (join lists them)'}.
Its receiver has not seen this conversation, so write a brief that stands alone: the objective and its reason, the output wanted, the sources to use, and the boundaries. Link files as artifacts instead of pasting them. First save any decision or dead end that it needs with record, and name those in context.`;
}

function formatPickUpPrompt(args: PromptArguments): string {
  const lane = normalizeLaneName(args['lane'] ?? '');
  return `Call the handoffs tool handoff_take${lane ? ` with lane ${lane}` : ''}, and do the work within the brief's boundaries. Pull what it points at with get, only as you need it. End with handoff_return: the answer, your decisions, what failed and any open questions. If there is nothing to take, say so.`;
}

function formatReviewPrompt({ id = '' }: PromptArguments): string {
  const handoff = parseId(id) ?? parseId(`H-${id.trim()}`);
  if (!isId('H', handoff))
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `id must be a handoff's, such as H-12, not "${truncateToLine(id, 40)}".`,
    );
  return `Review ${handoff}. Read its brief, its return and its changes with the handoffs tool get. Check the work itself against the brief, and take nothing in the summary on trust. Change no files. Report with the tool review: subject ${handoff}, a verdict, and each problem as a finding at its file and line.`;
}

const PROMPTS: (Prompt & { text: (args: PromptArguments) => string })[] = [
  {
    name: 'hand_off',
    description: 'Hand off this work to another agent',
    arguments: [{ name: 'to', description: 'The lane, such as codex or reviewer' }],
    text: formatHandOffPrompt,
  },
  {
    name: 'pick_up',
    description: 'Pick up my next handoff',
    arguments: [{ name: 'lane', description: 'The lane to work as' }],
    text: formatPickUpPrompt,
  },
  {
    name: 'review_handoff',
    description: 'Review the work of a handoff',
    arguments: [{ name: 'id', description: 'Such as H-12', required: true }],
    text: formatReviewPrompt,
  },
];

export const listPrompts = (): Prompt[] =>
  PROMPTS.map(({ name, description, arguments: parameters }) => ({
    name,
    description,
    arguments: parameters,
  }));

export function getPrompt(name: string, args: PromptArguments = {}): GetPromptResult {
  const prompt = PROMPTS.find((candidate) => candidate.name === name);
  if (prompt) return { messages: [{ role: 'user', content: { type: 'text', text: prompt.text(args) } }] };
  const names = PROMPTS.map((candidate) => candidate.name).join(', ');
  throw new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    `There is no prompt "${truncateToLine(name, 40)}". The prompts are ${names}.`,
  );
}
