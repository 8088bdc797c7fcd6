// Programs are started by absolute path. Given a bare name, Windows searches the working directory before PATH,
// and every platform resolves a relative PATH entry against it, so a file there would run.
import { accessSync, constants, statSync } from 'node:fs';
import { posix, win32 } from 'node:path';

type Environment = Readonly<Record<string, string | undefined>>;

/** The absolute directories of PATH in `env`, in order. */
export function listPathDirectories(platform: NodeJS.Platform, env: Environment): string[] {
  const paths = platform === 'win32' ? win32 : posix;
  return (env['PATH'] ?? env['Path'] ?? '/usr/bin:/bin')
    .split(paths.delimiter)
    .map((directory) => directory.replaceAll('"', ''))
    .filter((directory) => paths.isAbsolute(directory));
}

export function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The absolute path of the program `name` (on Windows, `name.exe`) on this process's PATH. */
export function findExecutable(name: string): string | undefined {
  return listPathDirectories(process.platform, process.env)
    .map((directory) =>
      process.platform === 'win32' ? win32.join(directory, `${name}.exe`) : posix.join(directory, name),
    )
    .find(isExecutable);
}
