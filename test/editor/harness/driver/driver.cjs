const { randomUUID } = require('node:crypto');
const { renameSync, writeFileSync } = require('node:fs');
const { createServer } = require('node:http');
const path = require('node:path');
const { json } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { runInThisContext } = require('node:vm');
const vscode = require('vscode');

async function evaluateRequest(request) {
  try {
    const { source, args } = await json(request);
    return JSON.stringify({ value: await runInThisContext(`(${source})`)(vscode, ...args) });
  } catch (error) {
    return JSON.stringify({ error: String(error?.stack ?? error) });
  }
}

// The address goes beside the first workspace folder, where only the test that made the folder looks.
exports.activate = async (context) => {
  // The folders of a workspace file can arrive after the start.
  while (!vscode.workspace.workspaceFolders?.length) await sleep(50);
  const secret = `/${randomUUID()}`;
  const server = createServer((request, response) => {
    if (request.url !== secret) response.writeHead(404).end();
    else void evaluateRequest(request).then((reply) => response.end(reply));
  });
  server.listen(0, '127.0.0.1', () => {
    const file = path.join(vscode.workspace.workspaceFolders[0].uri.fsPath, '..', 'driver-address');
    writeFileSync(`${file}.new`, `http://127.0.0.1:${server.address().port}${secret}`, { mode: 0o600 });
    renameSync(`${file}.new`, file);
  });
  context.subscriptions.push({ dispose: () => server.close() });
};
