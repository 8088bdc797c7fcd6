import { expect, test } from 'vitest';
import { createBrief, program } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';

const editor = await openEditor({ 'README.md': '# Shop\n' });
const { desk } = editor;

test("the person decides in the editor's terminal, although an agent started the editor", async () => {
  expect(await editor.evaluate(() => process.env['CODEX_THREAD_ID'])).toBeTruthy();
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await editor.view('Handoffs').row('Make short links expire').waitFor();
  await editor.evaluate((vscode, line) => {
    const terminal = vscode.window.createTerminal();
    terminal.show();
    terminal.sendText(line);
    // The terminal holds the answer until the question is asked.
    terminal.sendText('y');
  }, `'${process.execPath}' '${program}' accept H-1`);
  await expect.poll(async () => (await desk.person.get('handoffs', 'H-1')).status).toBe('accepted');
  await editor.screenshot('terminal-decision');
  await editor.run('workbench.action.terminal.killAll');
});
