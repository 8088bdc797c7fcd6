import { mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeEach, inject } from 'vitest';
import { openTestDesk } from '../../support/desk.ts';
import { createRepository } from '../../support/repository.ts';
import { createWindow } from './window.ts';

/**
 * Opens a window on a new repository that holds `files`, with the Handoff Desk sidebar showing. Await it at
 * the top of a test file: the file's tests share the window, and it closes after them.
 * `folders` names more repositories for a multi-root workspace; `before` runs before the window opens.
 * `desk` is the repository together with what `openTestDesk` gives: `person`, `lane(name)`, `agent(lane)` and the rest.
 */
export async function openEditor(files = {}, { folders = {}, before = async (_desk) => {} } = {}) {
  const { url, browser: endpoint, scratch, env } = inject('editor');
  const parent = mkdtempSync(join(scratch, 'test-'));
  const repository = createRepository(join(parent, 'my shop'), files, env);
  const others = Object.entries(folders).map(([name, content]) =>
    createRepository(join(parent, name), content, env),
  );
  const workspace = join(parent, 'all.code-workspace');
  writeFileSync(
    workspace,
    JSON.stringify({ folders: [repository, ...others].map(({ root }) => ({ path: root })) }),
  );

  const browser = await chromium.connect(endpoint);
  const window = await createWindow(browser, url, parent);

  // Agents in the tests must find the same ports and tokens as the editor.
  Object.assign(process.env, { HOME: env.HOME, HANDOFF_DESK_IDLE_SECONDS: env.HANDOFF_DESK_IDLE_SECONDS });
  const [desk, ...otherDesks] = [repository, ...others].map((entry) => ({
    ...entry,
    ...openTestDesk(entry.root, afterAll),
  }));

  // Each test goes on from where the last one left the window, so after a failure the rest would only time out.
  let hasFailed = false;
  beforeEach(({ skip }) => skip(hasFailed, 'An earlier test of this window failed.'));
  afterEach(async ({ task }) => {
    if (task.result?.state !== 'fail') return;
    hasFailed = true;
    await window.screenshot(`failed-${task.name.replaceAll(/\W+/g, '-')}`);
  });
  afterAll(async () => {
    await window.theme('dark');
    await window.close();
    await browser.close();
  });

  await before(desk);
  await window.open(others.length > 0 ? { workspace } : { folder: repository.root });

  /** One more window. Its folder needs a parent of its own. */
  async function openAnother(folder) {
    const another = await createWindow(browser, url, dirname(folder));
    await another.open({ folder });
    return another;
  }
  return { ...window, repository, desk, others: otherDesks, env, openAnother };
}
