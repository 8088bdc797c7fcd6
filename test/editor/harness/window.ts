import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'playwright-core';
import { locateTreeView } from './tree.ts';

const THEMES = {
  dark: ['Dark Modern', 'vs-dark'],
  light: ['Light Modern', 'vs'],
  contrast: ['Default High Contrast', 'hc-black'],
};

/**
 * The editor drops the fourth toast within 800 ms, a rate that a test reaches and a person does not. It assigns that
 * limit to a static property of a class, which this inherited accessor overrides.
 */
function liftToastRateLimit() {
  const limit = { interval: 0, limit: Infinity };
  Reflect.defineProperty(Function.prototype, 'SPAM_PROTECTION', { get: () => limit, set() {} });
}

/** What a test can do in one editor window. `parent` holds its first folder, and the driver extension's address. */
export async function createWindow(browser: Browser, url: string, parent: string) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  page.setDefaultTimeout(30_000);
  await page.addInitScript(liftToastRateLimit);
  const consoleLines = [];
  page.on('console', (message) => consoleLines.push(message.text()));
  const addressFile = join(parent, 'driver-address');

  /** Runs `fn(vscode, ...args)` in the extension host. It is sent as text, so it can use no outer variable. */
  async function evaluate(callback, ...args) {
    const body = JSON.stringify({ source: String(callback), args });
    const reply = await (await fetch(readFileSync(addressFile, 'utf8'), { method: 'POST', body })).json();
    if (reply.error) throw new Error(reply.error);
    return reply.value;
  }

  async function loadWindow(navigate) {
    rmSync(addressFile, { force: true });
    await navigate();
    // Not vitest's own waiting, because the benchmark runs outside it.
    const deadline = Date.now() + 60_000;
    while (!existsSync(addressFile)) {
      if (Date.now() > deadline) {
        await page.screenshot({ path: 'test-results/failed-to-load.png' });
        throw new Error(`The window did not load. Its console:\n${consoleLines.slice(-40).join('\n')}`);
      }
      await sleep(50);
    }
  }

  const showsFolders = () =>
    page
      .locator('.explorer-folders-view .monaco-list-row')
      .first()
      .waitFor({ timeout: 10_000 })
      .then(
        () => true,
        () => false,
      );

  const quickInput = page.locator('.quick-input-widget');

  return {
    page,
    evaluate,
    quickInput,
    /** Opens a `folder` or a `workspace`, and shows the Handoff Desk sidebar. */
    async open(target: Record<string, string>) {
      await loadWindow(async () => {
        // In a browser, the editor now and then misses the folders of a workspace file until it is loaded again.
        for (let attempt = 0; attempt < 4; attempt++) {
          await page.goto(`${url}/?${new URLSearchParams(target).toString()}`);
          if (!target['workspace'] || (await showsFolders())) return;
        }
      });
      await evaluate((vscode) => vscode.commands.executeCommand('workbench.view.extension.handoffDesk'));
    },
    /** Leaving the page ends its extension host, which would otherwise wait hours for a reconnection. */
    close: () => page.goto('about:blank'),
    /** By the editor's own command, which saves the window's state first. */
    async reload() {
      await evaluate(
        (vscode) => void setTimeout(() => vscode.commands.executeCommand('workbench.action.reloadWindow')),
      );
      await loadWindow(() => page.waitForEvent('load', { timeout: 90_000 }));
    },
    /** As the browser's reload does: the window's state is whatever was last flushed. */
    reloadAtOnce: () => loadWindow(() => page.reload()),
    view: (title) => locateTreeView(page, title),

    /** Runs a command to its end. For one that asks something, use `start`. */
    run: (...call) =>
      evaluate(
        async (vscode, ...commandArgs) => {
          await vscode.commands.executeCommand(...commandArgs);
        },
        ...call,
      ),
    start: (...call) =>
      evaluate((vscode, ...commandArgs) => void vscode.commands.executeCommand(...commandArgs), ...call),

    /** Types into the input box whose title or prompt has this text, and presses Enter. */
    async answer(question, text) {
      const box = quickInput.filter({ hasText: question }).locator('.quick-input-box input');
      await box.fill(text);
      await box.press('Enter');
    },
    /** Answers an open or save dialog, which a browser editor draws as an input box. */
    async chooseFile(title, path) {
      const dialog = quickInput.filter({ hasText: title });
      await dialog.locator('.monaco-list-row').first().waitFor();
      await dialog.locator('.monaco-progress-container.active').waitFor({ state: 'detached' });
      await dialog.locator('.quick-input-box input').fill(path);
      await dialog.locator('.monaco-progress-container.active').waitFor({ state: 'detached' });
      await dialog.getByRole('button', { name: 'OK' }).click();
    },
    pick: (label) => quickInput.locator('.monaco-list-row').filter({ hasText: label }).first().click(),
    dialog: page.locator('.monaco-dialog-box'),
    notification: (text) => page.locator('.notification-toast').filter({ hasText: text }),

    /** The page inside the webview panel that is on screen. */
    webview: () =>
      page.locator('iframe.webview:visible').contentFrame().locator('#active-frame').contentFrame(),

    /** The number on the activity bar's Handoff Desk icon. */
    badge: async () => {
      const badge = page.locator(
        '.activitybar .action-item:has([aria-label^="Handoff Desk"]) .badge:visible',
      );
      return Number((await badge.allTextContents()).join(''));
    },

    /** The active text editor's document and its selected lines, counted from 1. */
    activeEditor: () =>
      evaluate(({ window: { activeTextEditor: active } }) => ({
        scheme: active?.document.uri.scheme,
        path: active?.document.uri.path,
        text: active?.document.getText(),
        lines: active && [active.selection.start.line + 1, active.selection.end.line + 1],
      })),

    async theme(name: keyof typeof THEMES) {
      const [theme, className] = THEMES[name];
      await evaluate(
        (vscode, id) => vscode.workspace.getConfiguration('workbench').update('colorTheme', id, true),
        theme,
      );
      await page.locator(`.monaco-workbench.${className}`).waitFor();
    },

    async sidebarWidth(width) {
      const { x, y, width: now } = await page.locator('.part.sidebar').boundingBox();
      await page.mouse.move(x + now, y + 200);
      await page.mouse.down();
      await page.mouse.move(x + width, y + 200);
      await page.mouse.up();
    },

    screenshot: (name) => page.screenshot({ path: `test-results/${name}.png` }),
  };
}
