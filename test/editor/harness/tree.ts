import type { Page } from 'playwright-core';
import { vi } from 'vitest';
import { SETTLE_MS } from '../../../src/editor/shell/row-positions.ts';

/** One of the sidebar's tree views, found by its title. */
export function locateTreeView(page: Page, title: string) {
  const header = page.locator('.pane-header').filter({ has: page.getByRole('heading', { name: title }) });
  const pane = page.locator('.pane').filter({ has: header });
  const row = (text) => pane.getByRole('treeitem').filter({ hasText: text }).first();

  async function setOpen(isOpen) {
    if ((await header.getAttribute('aria-expanded')) !== String(isOpen))
      await header.getByRole('heading').click();
  }

  /** A view follows a change after some 350 ms, and a row that has just moved takes no decision. */
  const waitUntilStable = () =>
    pane.evaluate(
      (element, quietMs) =>
        new Promise<void>((resolve) => {
          let [text, since] = [element.textContent, Date.now()];
          const timer = setInterval(() => {
            if (element.textContent !== text) [text, since] = [element.textContent, Date.now()];
            else if (Date.now() - since > quietMs) resolve(clearInterval(timer));
          }, 25);
        }),
      SETTLE_MS,
    );

  async function waitForStableRow(text) {
    // Off the rows, or the hover of the last one covers those below it.
    await page.mouse.move(200, 10);
    await row(text).waitFor();
    await waitUntilStable();
    return row(text);
  }

  async function openMenu(text, action) {
    // A menu is made for the row as it is at the click, which may be just before a change reaches it.
    await vi.waitFor(async () => {
      if (await page.locator('.monaco-menu-container').first().isVisible())
        await page.keyboard.press('Escape');
      await (await waitForStableRow(text)).click({ button: 'right' });
      await page.getByRole('menuitem', { name: action }).waitFor({ timeout: 3000 });
    }, 30_000);
  }

  return {
    settled: waitUntilStable,
    openMenu,
    pane,
    row,
    expand: () => setOpen(true),
    collapse: () => setOpen(false),

    /** The rows on screen as indented `label | description` lines, with every age written as AGE. */
    async text() {
      const lines = await pane.getByRole('treeitem').evaluateAll((rows) =>
        rows
          // A group's heading that sticks to the top while scrolling is a copy, with no level.
          .filter((element) => element.ariaLevel)
          .sort((a, b) => a.dataset.index - b.dataset.index)
          .map((element) => {
            const parts = ['.label-name', '.label-description'].map(
              (part) => element.querySelector(part)?.textContent,
            );
            return '  '.repeat(element.ariaLevel - 1) + parts.filter(Boolean).join(' | ');
          }),
      );
      return lines.join('\n').replaceAll(/\b(just now|\d+[mhd] ago)/g, 'AGE');
    },

    click: async (text, options = {}) => (await waitForStableRow(text)).click(options),
    /** Opens or closes a row without selecting it. */
    toggle: async (text) => (await waitForStableRow(text)).locator('.monaco-tl-twistie').click(),

    async inline(text, action) {
      // A redraw can move the row from under the mouse, which hides its buttons.
      const button = row(text).getByRole('button', { name: action });
      await vi.waitFor(async () => {
        await (await waitForStableRow(text)).hover();
        // oxlint-disable-next-line typescript/no-deprecated -- a timeout after the click would repeat the click.
        await button.click({ timeout: 5000, noWaitAfter: true });
      }, 30_000);
    },

    async menu(text, action) {
      await openMenu(text, action);
      await chooseFromMenu(page, action);
    },

    /** Presses a button in the view's title bar. */
    async titleAction(action) {
      await header.hover();
      await header.getByRole('button', { name: action }).click();
    },
  };
}

export async function chooseFromMenu(page: Page, action) {
  // A menu ignores the mouse for a moment after it opens, but not the keyboard.
  await page.getByRole('menuitem', { name: action }).hover();
  await page.keyboard.press('Enter');
}
