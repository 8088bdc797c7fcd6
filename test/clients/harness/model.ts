import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { MODEL_APIS, createGeminiReply } from './model-apis.ts';

const REQUEST_TIMEOUT_MS = 60_000;
const SUMMARY_REQUEST =
  /create a detailed summary|CONTEXT CHECKPOINT|preparing to summarize|detailed summary of the conversation/i;

function collectStrings(value) {
  if (typeof value === 'string') return [value];
  return value instanceof Object ? Object.values(value).flatMap(collectStrings) : [];
}

function streamReply(response, api, reply, body) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(api.reply({ tokens: 1000, ...reply }, body).join(''));
}

/**
 * A model on loopback whose replies the test scripts. `describeFailure` adds to the error when the agent does not ask
 * for one.
 */
export async function startScriptedModel(describeFailure = () => '') {
  const arrivals = new EventEmitter();
  const pendingRequests = [];
  const requests = [];
  let current;

  async function handleRequest(request, response) {
    const api = MODEL_APIS.find(({ path }) => path.test(request.url.split('?')[0]));
    // Gemini CLI asks for its summary this way.
    if (request.url.endsWith(':generateContent'))
      return void response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify(createGeminiReply({ text: 'A summary.', tokens: 10 })));
    if (!api || request.method !== 'POST') return void response.writeHead(404).end('{}');
    const body = await json(request);
    const tools = api.tools(body);
    const history = api.history(body);
    // A request for the conversation's title has no tools.
    if (tools.length === 0 || SUMMARY_REQUEST.test(collectStrings(history.slice(-2)).join()))
      return streamReply(response, api, { text: 'A scripted conversation.' }, body);
    const fresh = collectStrings(history.slice(history.findLastIndex(api.isModelMessage) + 1)).join('\n');
    requests.push({ body, tools, fresh, whole: collectStrings(body).join('\n') });
    pendingRequests.push({ ...requests.at(-1), api, response });
    arrivals.emit('request');
  }
  const server = createServer((request, response) => void handleRequest(request, response).catch(() => {}));
  // As a proxy it refuses everything.
  server.on('connect', (_, socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  /** Waits for the agent's next request, and returns the text that is new since the model's last reply. */
  async function waitForRequest() {
    if (!current && pendingRequests.length === 0) {
      await once(arrivals, 'request', { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }).catch(() => {
        throw new Error(`The agent asked its model nothing.\n${describeFailure()}`);
      });
    }
    return (current ??= pendingRequests.shift()).fresh;
  }

  async function answerRequest(respond) {
    await waitForRequest();
    const pending = current;
    current = undefined;
    respond(pending);
  }

  async function callTool(matches, input, options) {
    await answerRequest(({ response, api, body, tools }) => {
      const tool = tools.find(({ name, namespace = '' }) => matches(name, namespace));
      if (!tool) throw new Error(`No such tool among ${tools.map(({ name }) => name).join(', ')}.`);
      streamReply(response, api, { tool, input, ...options }, body);
    });
  }

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Each request so far: `body`, `tools`, `fresh` text and `whole` text. */
    requests,
    waitForRequest,
    /** Calls one of the desk's tools, and gives what the model is sent next. */
    async call(tool, input = {}, options = {}) {
      const isDeskTool = (name, namespace) =>
        name.endsWith(tool) && `${namespace}${name}`.includes('handoffs');
      await waitForRequest();
      // Claude Code can send a first prompt while servers connect, and tells its model to search, which waits.
      if (
        current.whole.includes('still connecting') &&
        !current.tools.some(({ name }) => isDeskTool(name, ''))
      )
        await callTool((name) => name === 'ToolSearch', { query: 'handoffs' }, {});
      await callTool(isDeskTool, input, options);
      return waitForRequest();
    },
    /** Starts one of the agent's own tools. `waitForRequest` returns the result. */
    callOwnTool: (tool, input, options = {}) => callTool((name) => name === tool, input, options),
    /** Ends the turn. */
    endTurn: (text, options = {}) =>
      answerRequest(({ response, api, body }) => streamReply(response, api, { text, ...options }, body)),
    /** Answers that the quota is used up. */
    hitLimit: () =>
      answerRequest(({ response, api }) => {
        const [status, type] = api.limit;
        response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' });
        response.end(
          JSON.stringify({ type: 'error', error: { type, code: type, message: 'Quota exceeded.' } }),
        );
      }),
  };
}
