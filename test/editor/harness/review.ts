import { vi } from 'vitest';
import type { openEditor } from './index.ts';

type Editor = Awaited<ReturnType<typeof openEditor>>;

/** The parts of the page that is on screen. */
export function locateReviewPage(editor: Editor) {
  return {
    card: (name) => editor.webview().getByRole('region', { name, exact: true }),
    button: (name) => editor.webview().getByRole('button', { name }).first(),
    field: (name) => editor.webview().getByRole('textbox', { name, exact: true }),
    show: (text) => editor.view('Handoffs').click(text),
  };
}

export async function screenshotEachTheme(editor: Editor, name) {
  for (const [theme, kind] of [
    ['light', 'light'],
    ['contrast', 'high-contrast'],
    ['dark', 'dark'],
  ] as const) {
    await editor.theme(theme);
    if (await editor.page.locator('iframe.webview:visible').count())
      await editor.webview().locator(`body.vscode-${kind}`).waitFor();
    await editor.screenshot(`${name}-${theme}`);
  }
}

/** Comments on the line that holds `text`, through the plus in its gutter. */
export async function addLineComment(editor: Editor, text, comment) {
  const { page } = editor;
  const line = page.locator('.view-line:visible').filter({ hasText: text }).last();
  const gutter = line
    .locator('xpath=ancestor::*[contains(@class, "overflow-guard")][1]')
    .locator('.comment-range-glyph');
  await gutter.first().waitFor({ state: 'attached' });
  await line.hover({ position: { x: 10, y: 5 } });
  // Neither has a bounding box while the diff is redrawn.
  const { x, y } = await vi.waitUntil(async () => {
    const [row, plus] = [await line.boundingBox(), await gutter.first().boundingBox()];
    return row && plus && { x: plus.x + 2, y: row.y + 8 };
  }, 30_000);
  await page.mouse.click(x, y);
  await page.locator('.review-widget .comment-form .monaco-editor.focused').waitFor();
  await page.keyboard.insertText(comment);
  await page.locator('.review-widget').getByRole('button', { name: 'Add Comment' }).click();
  await page.locator('.review-widget .comment-body').getByText(comment).waitFor();
}
