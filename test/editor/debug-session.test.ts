import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openEditor } from './harness/index.ts';
import { locateTreeView } from './harness/tree.ts';

const ENTRY = 'src/editor/extension.ts';
const PROJECT_PATHS = [
  '.vscode/launch.json',
  '.vscode/tasks.json',
  'esbuild.config.mjs',
  'media',
  'package.json',
  'scripts',
  'src',
  'tsconfig.json',
];

// On a copy, because the debugging build replaces the dist/ that other tests run.
const editor = await openEditor(
  { 'README.md': '# A checkout\n' },
  {
    async before({ root }) {
      for (const path of PROJECT_PATHS) cpSync(path, join(root, path), { recursive: true });
      symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
    },
  },
);
const { page } = editor;

test('F5 builds the extension, stops at a breakpoint in its source, and shows the demo', async () => {
  const node = join(editor.env.HOME, 'bin', 'node');
  mkdirSync(dirname(node), { recursive: true });
  symlinkSync(process.execPath, node);
  onTestFinished(() => rmSync(node));

  const line = readFileSync(ENTRY, 'utf8')
    .split('\n')
    .findIndex((text) => text.includes('new Desks('));
  await editor.evaluate(
    async (vscode, file, lineIndex) => {
      const { document } = await vscode.window.showTextDocument(vscode.Uri.file(file));
      const location = new vscode.Location(document.uri, new vscode.Position(lineIndex, 0));
      vscode.debug.addBreakpoints([new vscode.SourceBreakpoint(location)]);
    },
    join(editor.desk.root, ENTRY),
    line,
  );
  const pagePromise = page.context().waitForEvent('page', { timeout: 60_000 });
  await page.keyboard.press('F5');
  const debugged = await pagePromise;
  onTestFinished(async () => {
    await debugged.goto('about:blank');
  });

  const topFrame = page.locator('.debug-call-stack .stack-frame').first();
  expect(await topFrame.textContent({ timeout: 60_000 })).toContain(`${ENTRY}${line + 1}:`);
  await editor.screenshot('debugging-breakpoint');
  await editor.run('workbench.action.debug.continue');

  await debugged.getByRole('tab', { name: /^Handoff Desk/ }).click();
  await locateTreeView(debugged, 'Handoffs').click('Make short links expire');
  const review = debugged.locator('iframe.webview').contentFrame().locator('#active-frame').contentFrame();
  await review.getByRole('heading', { name: /Make short links expire/ }).waitFor();
  expect(await debugged.title()).toContain('[Extension Development Host]');
  await debugged.screenshot({ path: 'test-results/debugging-window.png' });
}, 180_000);
