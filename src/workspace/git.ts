import { execFile } from 'node:child_process';
import { findExecutable } from '../common/executables.ts';
import { DeskError } from '../protocol/errors.ts';

export interface GitOptions {
  /** With a promise, git starts while its input is being computed. The promise must not reject. */
  input?: string | Uint8Array | Promise<Uint8Array>;
  env?: NodeJS.ProcessEnv;
  timeoutMs?: number;
}

export interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

const GIT_TIMEOUT_MS = 120_000;
// A host started from a git hook would otherwise be pointed at that hook's repository and index.
const REPOSITORY_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_PREFIX'];

export function createGitEnvironment(): NodeJS.ProcessEnv {
  const env = { ...process.env };
  for (const name of REPOSITORY_VARIABLES) delete env[name];
  return { ...env, GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
}

/** Runs git without letting it refresh the index or start a file monitor. A missing git counts as a failure. */
export function runGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const program = findExecutable('git');
  if (program === undefined)
    return Promise.resolve({ code: -1, stdout: Buffer.alloc(0), stderr: 'git was not found on PATH.' });
  const env = { ...createGitEnvironment(), ...options.env };
  return new Promise((resolve) => {
    const child = execFile(
      program,
      ['-c', 'core.fsmonitor=false', ...args],
      {
        cwd,
        env,
        encoding: 'buffer',
        maxBuffer: 2 ** 30,
        timeout: options.timeoutMs ?? GIT_TIMEOUT_MS,
        windowsHide: true,
      },
      (error, stdout, stderr) => {
        const failureCode = typeof error?.code === 'number' ? error.code : -1;
        const code = error ? failureCode : 0;
        resolve({ code, stdout, stderr: stderr.toString().trim() || (error?.message ?? '') });
      },
    );
    const stdin = child.stdin?.on('error', () => {});
    if (options.input instanceof Promise) void options.input.then((input) => stdin?.end(input));
    else stdin?.end(options.input);
  });
}

/** Returns git's standard output. Throws a `DeskError` with its standard error if it fails. */
export async function execGit(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  const { code, stdout, stderr } = await runGit(cwd, args, options);
  if (code !== 0) throw new DeskError('conflict', `git ${args[0]} failed: ${stderr}`);
  return stdout.toString();
}

/** Returns git's standard output, or undefined if it fails, as for HEAD in a repository with no commits. */
export async function tryExecGit(cwd: string, args: string[]): Promise<string | undefined> {
  const { code, stdout } = await runGit(cwd, args);
  return code === 0 ? stdout.toString().trimEnd() : undefined;
}

export function resolveCommit(worktree: string, revision = 'HEAD'): Promise<string | undefined> {
  return tryExecGit(worktree, [
    'rev-parse',
    '--verify',
    '--quiet',
    '--end-of-options',
    `${revision}^{commit}`,
  ]);
}

/** Splits output made with `-z`. */
export function splitNul(output: string | undefined): string[] {
  return output ? output.split('\0').filter(Boolean) : [];
}

export async function isAncestor(worktree: string, ancestor: string, commit: string): Promise<boolean> {
  return (await runGit(worktree, ['merge-base', '--is-ancestor', ancestor, commit])).code === 0;
}
