import { renameSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { probeHost } from '../../src/client/probe.ts';
import { createBrief } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';

const REASON = /is\sa\ssymbolic\slink/;
const editor = await openEditor(
  { 'README.md': '# Shop\n' },
  {
    async before({ root, lane, stopHost }) {
      await lane('planner')('handoff_send', createBrief('coder'));
      await stopHost();
      // A host refuses a desk directory that is a link.
      renameSync(join(root, '.git/handoff-desk'), join(root, 'moved'));
      symlinkSync('../moved', join(root, '.git/handoff-desk'));
    },
  },
);
const { desk } = editor;
const page = editor.webview();
const status = editor.page.locator('.statusbar-item[id$="handoffDesk.status"]');
const getBackground = () => status.evaluate((item) => getComputedStyle(item).backgroundColor);
const showsProgress = () =>
  page.locator('body').evaluate((body) => getComputedStyle(body, '::before').animationName === 'waiting');

/** Suspends the host process, so that a call lasts exactly as long as `callback` does. */
async function withHostSuspended(callback) {
  const address = new DeskAddress(desk.root);
  const { pid } = await probeHost(address.readPort().port, address.readToken('agent'));
  process.kill(pid, 'SIGSTOP');
  try {
    await callback();
  } finally {
    process.kill(pid, 'SIGCONT');
  }
}

test('the status bar is red while the host cannot start, says why, and opens the log', async () => {
  await status.locator('.codicon-error').waitFor();
  const red = await status.evaluate((item) => {
    const sample = item.appendChild(document.createElement('i'));
    sample.style.color = 'var(--vscode-statusBarItem-errorBackground)';
    const { color } = getComputedStyle(sample);
    sample.remove();
    return color;
  });
  await expect.poll(getBackground).toBe(red);
  expect(await status.getAttribute('aria-label')).toMatch(REASON);
  await status.click();
  await editor.page.locator('.part.panel .view-lines').getByText(REASON).first().waitFor();
  await editor.screenshot('host-cannot-start');
  await editor.run('workbench.action.closePanel');
});

test('it recovers by itself once the desk is restored', async () => {
  unlinkSync(join(desk.root, '.git/handoff-desk'));
  renameSync(join(desk.root, 'moved'), join(desk.root, '.git/handoff-desk'));
  // The feed pauses for up to 30 s between its tries.
  await status.getByText('1 to review').waitFor({ timeout: 60_000 });
  await editor.page.mouse.move(200, 10);
  await expect.poll(getBackground).toBe('rgba(0, 0, 0, 0)');
});

test('a page shows progress for as long as the host takes', async () => {
  await editor.view('Handoffs').click('planner → coder');
  const accept = page.getByRole('button', { name: 'Accept', exact: true });
  await accept.waitFor();
  expect(await showsProgress()).toBe(false);
  await withHostSuspended(async () => {
    await accept.click();
    await expect.poll(showsProgress).toBe(true);
  });
  await accept.waitFor({ state: 'detached' });
  await expect.poll(showsProgress).toBe(false);
});

test('it shows none while a picker waits for the person', async () => {
  await page.getByRole('button', { name: 'Start Agent', exact: true }).click();
  await editor.quickInput.getByText('Start H-1 with').waitFor();
  await expect.poll(showsProgress).toBe(false);
  expect(await editor.quickInput.isVisible()).toBe(true);
  await editor.page.keyboard.press('Escape');
});
