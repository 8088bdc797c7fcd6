import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listAllItems } from '../../../src/client/pagination.ts';
import { formatNumber } from '../../../src/common/text.ts';
import { openSeededDesk } from '../desks.ts';
import { runInParallel, measureMs, sampleCases } from '../measurement.ts';
import { createCountRow, createTimeRow } from '../report.mjs';
import { generateBrief } from '../text.ts';
import { openWindow } from '../window.ts';

export const title = 'In the real editor, at 10,000 handoffs';

const IDLE_SECONDS = 20;
/** For the views to finish loading after the last reload. */
const SETTLE_MS = 5000;

/** From the editor's own list of running extensions. */
async function readActivationTimes(window, ...names) {
  await window.run('workbench.action.showRuntimeExtensions');
  const times = [];
  for (const name of names) {
    const row = window.page.locator('.runtime-extensions-editor .extension').filter({ hasText: name });
    times.push(Number(/(\d+)ms/.exec(await row.getByText(/\d+ms/).first().innerText())[1]));
  }
  await window.run('workbench.action.closeAllEditors');
  return times;
}

/** While a window starts, the editor's figure includes the turns that other extensions take on the same thread. */
async function measureStartupActivation(window) {
  const [ours, tiny] = [[], []];
  for (let count = 0; count < 7; count++) {
    await window.reload();
    await window.view('Handoffs').row('Needs review').waitFor();
    const times = await readActivationTimes(window, 'Handoff Desk', 'test-driver');
    ours.push(times[0]);
    tiny.push(times[1]);
  }
  return { ours, tiny };
}

/** Installing it into a window that has settled activates it alone. */
async function measureIdleActivation(window, vsix) {
  const samples = [];
  for (let count = 0; count < 5; count++) {
    await window.run('workbench.extensions.uninstallExtension', 'handoff-desk.handoff-desk');
    await window.reload();
    await sleep(SETTLE_MS);
    await window.evaluate(async (vscode, path) => {
      await vscode.commands.executeCommand('workbench.extensions.installExtension', vscode.Uri.file(path));
    }, vsix);
    await sleep(SETTLE_MS);
    samples.push(...(await readActivationTimes(window, 'Handoff Desk')));
  }
  return samples;
}

const countHostRequests = (window) => window.evaluate(() => globalThis.sentToHost);

async function measureIdle(window, desk) {
  const directory = join(desk.root, '.git', 'handoff-desk');
  const listFileStamps = () =>
    readdirSync(directory, { recursive: true, encoding: 'utf8' }).map(
      (name) => `${name} ${statSync(join(directory, name)).mtimeMs}`,
    );
  const before = new Set(listFileStamps());
  await window.evaluate(
    (_, port) => {
      const { prototype } = process.getBuiltinModule('net').Socket;
      const write = Reflect.get(prototype, 'write');
      globalThis.sentToHost = 0;
      prototype.write = function (...args) {
        if (this.remotePort === port || this.connecting) globalThis.sentToHost++;
        return write.apply(this, args);
      };
    },
    Number(new URL((await desk.person.endpoint()).url).port),
  );
  await sleep(IDLE_SECONDS * 1000);
  return {
    requests: await countHostRequests(window),
    writes: listFileStamps().filter((stamp) => !before.has(stamp)).length,
  };
}

/** From the start of `trigger` until the sidebar holds `text`. */
async function measureUntilVisible({ page }, text, trigger) {
  // The editor holds back a refresh that follows another within 200 ms.
  await sleep(500);
  await page.evaluate((expected) => {
    const sidebar = document.querySelector('.part.sidebar');
    globalThis.seenAt = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!sidebar.textContent.includes(expected)) return;
        observer.disconnect();
        resolve(Date.now());
      });
      observer.observe(sidebar, { subtree: true, childList: true, characterData: true });
    });
  }, text);
  const start = Date.now();
  await trigger();
  return { ms: (await page.evaluate(() => globalThis.seenAt)) - start };
}

/** One group of fifty plain rows, held in memory. */
async function showBareTree(window) {
  await window.evaluate(async (vscode) => {
    const changed = new vscode.EventEmitter();
    const rows = Array.from({ length: 50 }, (_, index) => `Row ${index}`);
    globalThis.addBareRow = (label) => {
      rows.unshift(label);
      rows.pop();
      changed.fire();
    };
    await vscode.commands.executeCommand('setContext', 'driver.isMeasuring', true);
    vscode.window.registerTreeDataProvider('driver.bare', {
      onDidChangeTreeData: changed.event,
      getChildren: (parent) => (parent ? rows : ['Group']),
      getTreeItem: (label) => ({ id: label, label, collapsibleState: label === 'Group' ? 2 : 0 }),
    });
  });
}

async function measureSendToRow(window, desk, planner) {
  await showBareTree(window);
  const turn = 10;
  const createViewCase = (view, measure) => async (index) => {
    if (index % turn === 0) await window.run(`${view}.focus`);
    return measureUntilVisible(window, `Mark ${index}.`, () => measure(index));
  };
  const cases = {
    bare: createViewCase('driver.bare', (index) =>
      window.evaluate((_, label) => globalThis.addBareRow(label), `Mark ${index}.`),
    ),
    async send(index) {
      // An arrival goes below the rows that wait, so it is on screen only while they are few.
      for (const { id } of (await listAllItems(desk.person, 'handoffs', { group: 'review' })).slice(3))
        await desk.person.call('accept', { id });
      return createViewCase('handoffDesk.handoffs', () =>
        planner('handoff_send', { to: 'coder', ...generateBrief(-index), objective: `Mark ${index}.` }),
      )(index);
    },
  };
  return sampleCases(cases, { count: 30, warmUp: turn, turn });
}

async function measureLongestStall(window, desk, planner) {
  await window.evaluate(() => {
    globalThis.stalls = process.getBuiltinModule('perf_hooks').monitorEventLoopDelay({ resolution: 1 });
    globalThis.stalls.enable();
  });
  await runInParallel(1000, 16, (index) =>
    planner('handoff_send', { to: 'coder', ...generateBrief(-100 - index) }),
  );
  const { review } = (await desk.person.call('overview', {})).handoffs;
  await window
    .view('Handoffs')
    .row(`Needs review${formatNumber(review)}`)
    .waitFor();
  return window.evaluate(() => globalThis.stalls.max / 1e6);
}

export default async function () {
  const desk = await openSeededDesk(10_000);
  await desk.person.call('trust', {});
  const { window, vsix } = await openWindow(desk.root);
  await window.view('Handoffs').row('Needs review').waitFor();
  const planner = await desk.agent('planner');

  const atStart = await measureStartupActivation(window);
  await sleep(SETTLE_MS);
  const { requests, writes } = await measureIdle(window, desk);
  const { bare, send } = await measureSendToRow(window, desk, planner);
  if ((await countHostRequests(window)) === requests)
    throw new Error('The count of requests misses real ones.');
  const stall = await measureLongestStall(window, desk, planner);
  const dashboard = await measureMs(async () => {
    await window.run('handoffDesk.showDashboard');
    await window.webview().getByText('Between lanes').waitFor();
  });
  const atRest = await measureIdleActivation(window, vsix);
  return [
    createTimeRow('Activation as the editor reports it, while the window starts', atStart.ours, {
      against: ['an extension of 1 KB', atStart.tiny],
      under: 50,
    }),
    createTimeRow('… in a window at rest', atRest, { under: 50 }),
    createTimeRow('A send, to its row on screen', send, {
      against: ["a bare tree's refresh", bare],
      atMost: 1.5,
    }),
    createTimeRow('Longest stall of the extension host in a burst of 1,000 sends', [stall], { under: 50 }),
    createCountRow(`Requests in ${IDLE_SECONDS} idle seconds`, requests, '', { atMost: 0 }),
    createCountRow('Files of the desk written meanwhile', writes, '', { atMost: 0 }),
    createTimeRow('Opening the dashboard', [dashboard]),
    createCountRow('VSIX', statSync(vsix).size / 1e6, 'MB', { atMost: 2 }),
  ];
}
