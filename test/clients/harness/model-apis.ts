// The four model APIs, as far as a scripted reply needs them.
// A reply is `{ text }` or `{ tool, input }`, with `tokens`: the context size that the reply reports.

import { randomUUID } from 'node:crypto';

const formatNamedEvents = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
const formatDataEvents = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`);
const createId = (prefix) => prefix + randomUUID().replaceAll('-', '');

const messages = {
  path: /\/v1\/messages$/,
  limit: [429, 'rate_limit_error'],
  history: (body) => body.messages,
  isModelMessage: (item) => item.role === 'assistant',
  tools: (body) => (body.tools ?? []).map(({ name }) => ({ name })),
  reply({ text, tool, input, tokens }, body) {
    const usage = { input_tokens: tokens, output_tokens: 1 };
    const message = { id: createId('msg_'), type: 'message', role: 'assistant', model: body.model, usage };
    const [block, delta] = tool
      ? [
          { type: 'tool_use', id: createId('toolu_'), name: tool.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text },
        ];
    return formatNamedEvents([
      { type: 'message_start', message: { ...message, content: [] } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ]);
  },
};

const responses = {
  path: /\/responses$/,
  limit: [429, 'usage_limit_reached'],
  history: (body) => body.input,
  isModelMessage: (item) => item.role === 'assistant' || item.type?.endsWith('_call'),
  tools: (body) =>
    [...(body.tools ?? []), ...body.input.flatMap((item) => item.tools ?? [])].flatMap((tool) =>
      tool.type === 'namespace'
        ? tool.tools.map(({ name, type }) => ({ name, type, namespace: tool.name }))
        : [{ name: tool.name ?? tool.type, type: tool.type }],
    ),
  reply({ text, tool, input, tokens }) {
    const call = { name: tool?.name, namespace: tool?.namespace, call_id: createId('call_') };
    const toolCall =
      tool?.type === 'custom'
        ? { type: 'custom_tool_call', ...call, input }
        : { type: 'function_call', ...call, arguments: JSON.stringify(input) };
    const item = tool
      ? toolCall
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
    const id = createId('resp_');
    const usage = { input_tokens: tokens, output_tokens: 1, total_tokens: tokens + 1 };
    return formatNamedEvents([
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item: { id: createId('item_'), ...item } },
      { type: 'response.completed', response: { id, usage } },
    ]);
  },
};

const chatCompletions = {
  path: /\/chat\/completions$/,
  limit: [402, 'quota_exceeded'],
  history: (body) => body.messages,
  isModelMessage: (item) => item.role === 'assistant',
  tools: (body) => (body.tools ?? []).map((tool) => ({ name: (tool.function ?? tool.custom).name })),
  reply({ text, tool, input, tokens }, body) {
    const call = { name: tool?.name, arguments: JSON.stringify(input) };
    const delta = tool
      ? { tool_calls: [{ index: 0, id: createId('call_'), type: 'function', function: call }] }
      : { content: text };
    const chunk = {
      id: createId('chatcmpl-'),
      object: 'chat.completion.chunk',
      created: 1,
      model: body.model,
    };
    const usage = { prompt_tokens: tokens, completion_tokens: 1, total_tokens: tokens + 1 };
    const events = formatDataEvents([
      { ...chunk, choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: tool ? 'tool_calls' : 'stop' }], usage },
    ]);
    return [...events, 'data: [DONE]\n\n'];
  },
};

export function createGeminiReply({ text, tool, input, tokens }) {
  const part = tool ? { functionCall: { name: tool.name, args: input } } : { text };
  const usageMetadata = { promptTokenCount: tokens, candidatesTokenCount: 1, totalTokenCount: tokens + 1 };
  return { candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata };
}

const generateContent = {
  path: /:streamGenerateContent$/,
  limit: [429, 'RESOURCE_EXHAUSTED'],
  history: (body) => body.contents,
  isModelMessage: (item) => item.role === 'model',
  tools: (body) =>
    (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => ({ name })),
  reply: (reply) => formatDataEvents([createGeminiReply(reply)]),
};

export const MODEL_APIS = [messages, responses, chatCompletions, generateContent];
