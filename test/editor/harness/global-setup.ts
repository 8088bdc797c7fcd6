import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { chromium } from 'playwright-core';
import { CURRENT_VSCODE, installCodeServer } from '../../../scripts/code-server-install.mjs';
import { startCodeServer } from '../../../scripts/code-server.mjs';
import { findProgram } from '../../../scripts/programs.mjs';

const SETTINGS = {
  'window.dialogStyle': 'custom',
  'workbench.reduceMotion': 'on',
  'editor.minimap.enabled': false,
  // The built-in language servers and Git would use the processor that the tests are short of.
  'git.enabled': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'typescript.validate.enable': false,
  'typescript.tsserver.useSyntaxServer': 'always',
};

/** A code-server with the packaged extension, and a browser. By default they have a new home directory. */
export async function startEditor(extension, existingHome = '') {
  const codeServer = installCodeServer(process.env['VSCODE_VERSION'] ?? CURRENT_VSCODE);
  if (!codeServer) throw new Error('The editor tests need micromamba or conda, to install code-server.');
  const executablePath = process.env.CHROMIUM ?? findProgram('chromium', 'chromium-browser', 'google-chrome');
  if (!executablePath) throw new Error('The editor tests need Chromium on PATH, or its path in CHROMIUM.');

  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'desk-editor-')));
  const home = existingHome || join(scratch, 'home');
  mkdirSync(home, { recursive: true });
  const driver = join(scratch, 'driver.vsix');
  await createVSIX({
    cwd: join(import.meta.dirname, 'driver'),
    packagePath: driver,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });

  // Nothing of the developer's own set-up gets in. Tests put stand-in programs in the home's `bin`.
  const env = { HOME: home, PATH: `${join(home, 'bin')}:/usr/bin:/bin`, HANDOFF_DESK_IDLE_SECONDS: '10' };
  // The editor asks a login shell for PATH, which would bring back the agents installed on this machine.
  writeFileSync(join(home, '.profile'), `PATH='${env.PATH}'\n`);
  const vsix = [extension, driver];
  const server = await startCodeServer(codeServer, {
    profile: join(scratch, 'profile'),
    vsix,
    settings: SETTINGS,
    // With the markers that an editor inherits when an agent starts it, which must change nothing.
    env: { ...env, EXTENSIONS_GALLERY: '{}', CODEX_THREAD_ID: 'inherited', AI_AGENT: 'inherited' },
  });
  const browser = await chromium.launchServer({
    executablePath,
    host: '127.0.0.1',
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  const stop = async () => {
    await browser.close();
    await server.stop();
    // A host that a closing window started again may still be writing there.
    await rm(scratch, { recursive: true, force: true, maxRetries: 5 }).catch(console.warn);
  };
  return { url: server.url, browser: browser.wsEndpoint(), scratch, env, stop };
}

/** One of each for all test files. */
export default async function setup(project) {
  const { stop, ...editor } = await startEditor(resolve('handoff-desk.vsix'));
  project.provide('editor', editor);
  return stop;
}
