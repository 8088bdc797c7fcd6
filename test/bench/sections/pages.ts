import { setTimeout as sleep } from 'node:timers/promises';
import { createBrief } from '../../support/desk.ts';
import { createEmptyDesk } from '../desks.ts';
import { measureMs } from '../measurement.ts';
import { createTimeRow } from '../report.mjs';
import { generateBrief, generateProse } from '../text.ts';
import { openWindow } from '../window.ts';

export const title = 'Large pages in the real editor';

const SETTLE_MS = 3000;

/** How long `work` takes, and the gaps between the frames that `element`'s document draws meanwhile and just after. */
async function measureFrames(element, work) {
  await element.evaluate(() => {
    globalThis.frameTimes = [];
    const onFrame = () => {
      globalThis.frameTimes.push(performance.now());
      globalThis.nextFrame = requestAnimationFrame(onFrame);
    };
    onFrame();
  });
  const ms = await measureMs(work);
  await sleep(500);
  const times = await element.evaluate(() => {
    cancelAnimationFrame(globalThis.nextFrame);
    return globalThis.frameTimes;
  });
  return { ms, gaps: times.slice(1).map((time, index) => time - times[index]) };
}

const createFiles = (count, suffix) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `src/file-${index}.txt`,
      generateProse(2000, index) + suffix,
    ]),
  );

async function measureDiff(desk, window, count) {
  const coder = desk.lane('coder');
  const objective = `Change ${count} files.`;
  const [{ id }] = (await desk.person.call('handoff_send', createBrief('coder', { objective }))).items;
  await coder('handoff_take');
  desk.write(createFiles(count, `One of ${count}.\n`));
  await coder('handoff_return', { id, status: 'done', summary: 'Done.' });
  desk.commit('Work');
  await sleep(SETTLE_MS);
  const openDiff = window.webview().getByRole('button', { name: 'Open Diff' });
  const page = await measureMs(async () => {
    await window.view('Handoffs').row(objective).click();
    await openDiff.waitFor();
  });
  const { ms, gaps } = await measureFrames(window.page.locator('body'), async () => {
    await openDiff.click();
    await window.page.locator('.multiDiffEditor .view-line').first().waitFor();
  });
  await window.run('workbench.action.closeAllEditors');
  return [
    createTimeRow(`Open the review page of a return with ${count} files`, [page]),
    createTimeRow('… its diff', [ms]),
    createTimeRow("… the window's longest frame meanwhile", [Math.max(...gaps)]),
  ];
}

async function measureRun(desk, window) {
  const tasks = Array.from({ length: 199 }, (_, index) => ({
    id: `n${index}`,
    type: 'task',
    to: 'tester',
    ...generateBrief(index),
  }));
  const edges = tasks.map(({ id }, index) => ({ from: index % 3 === 0 ? 'all' : `n${index - 1}`, to: id }));
  const definition = { name: 'Wide', nodes: [{ id: 'all', type: 'parallel' }, ...tasks], edges };
  await desk.person.call('workflow', { action: 'save', definition });
  await window.view('Workflows').expand();
  const page = window.webview();
  const row = window.view('Workflows').row('Wide');
  await row.waitFor();
  await sleep(SETTLE_MS);
  await row.hover();
  const open = await measureMs(async () => {
    await row.getByRole('button', { name: 'Run Workflow' }).click();
    await page.locator('[data-node="n198"]').waitFor();
  });
  await sleep(SETTLE_MS);
  const tester = desk.lane('tester');
  await page.locator('.scroller').hover();
  const { gaps } = await measureFrames(page.locator('body'), async () => {
    for (let step = 0; step < 60; step++) {
      await window.page.mouse.wheel(0, step < 30 ? 100 : -100);
      await sleep(50);
      if (step % 10) continue;
      const { id } = await tester.client.call('handoff_take', {});
      await tester('handoff_return', { id, status: 'done', summary: 'Done.' });
    }
  });
  return [
    createTimeRow('Start a run of 200 nodes, to its graph', [open]),
    createTimeRow('… a frame, scrolling while steps finish', gaps),
  ];
}

export default async function () {
  const desk = createEmptyDesk(createFiles(500, ''));
  const { window } = await openWindow(desk.root);
  return [
    ...(await measureDiff(desk, window, 50)),
    ...(await measureDiff(desk, window, 500)),
    ...(await measureRun(desk, window)),
  ];
}
