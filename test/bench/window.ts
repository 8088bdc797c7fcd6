import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { chromium } from 'playwright-core';
import { createWindow } from '../editor/harness/window.ts';
import { onSectionEnd, createSectionDirectory } from './desks.ts';

/** Packages the extension, and opens a real editor with it on `root` until the section ends. */
export async function openWindow(root) {
  const vsix = join(createSectionDirectory(), 'extension.vsix');
  await createVSIX({
    packagePath: vsix,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
  // The benchmark has a home of its own, and code-server is installed in the user's.
  process.env['XDG_CACHE_HOME'] = join(userInfo().homedir, '.cache');
  const { startEditor } = await import('../editor/harness/global-setup.ts');
  const editor = await startEditor(vsix, process.env['HOME']);
  onSectionEnd(editor.stop);
  const window = await createWindow(await chromium.connect(editor.browser), editor.url, dirname(root));
  await window.open({ folder: root });
  return { window, vsix };
}
