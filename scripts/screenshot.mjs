// Makes the README's picture: the packaged extension, in a real editor, on the demo's desk.

import { dirname, join, resolve } from 'node:path';
import { chromium } from 'playwright-core';
import { startEditor } from '../test/editor/harness/global-setup.ts';
import { createWindow } from '../test/editor/harness/window.ts';
import { openTestDesk, runCli } from '../test/support/desk.ts';

const OUTPUT_PATH = 'media/screenshot.png';

const SETTINGS = { 'workbench.tree.indent': 16, 'workbench.layoutControl.enabled': false };

/** Drags the top edge of a view to this height in the window. */
async function moveView({ page, view }, title, top) {
  const { x, y } = await view(title).pane.boundingBox();
  await page.mouse.move(x + 200, y);
  await page.mouse.down();
  await page.mouse.move(x + 200, top);
  await page.mouse.up();
}

async function captureScreenshot(window) {
  const { page, view } = window;
  await window.evaluate(async ({ workspace }, settings) => {
    for (const [key, value] of Object.entries(settings))
      await workspace.getConfiguration().update(key, value, true);
  }, SETTINGS);
  await window.sidebarWidth(470);
  await view('Findings').row('Any string').waitFor();
  await view('Tasks').collapse();
  // The views are animated, and a drag that starts during the animation hits another element.
  await view('Findings').settled();
  await moveView(window, 'Findings', 680);
  await moveView(window, 'Lanes', 400);
  await view('Handoffs')
    .row(/→ coder.*Make short links expire/)
    .click();
  await window.webview().getByRole('region', { name: 'Changes' }).getByText('test/expiry.test.js').waitFor();
  await view('Lanes').row('changed files').waitFor();
  await view('Findings').row('Expired links').waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: OUTPUT_PATH });
}

const editor = await startEditor(resolve('handoff-desk.vsix'));
const root = join(editor.scratch, 'linkbox');
Object.assign(process.env, { HOME: editor.env.HOME });
try {
  const demo = await runCli(['demo', root], { cwd: editor.scratch, env: editor.env });
  if (demo.code !== 0) throw new Error(demo.stderr);
  const window = await createWindow(await chromium.connect(editor.browser), editor.url, dirname(root));
  await window.open({ folder: root });
  await captureScreenshot(window);
  await window.close();
  console.log(`Wrote ${OUTPUT_PATH}`);
} finally {
  await openTestDesk(root, () => {}).stopHost();
  await editor.stop();
}
