import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { writeFile } from 'atomically';
import * as z from 'zod/mini';
import { computeSha256 } from '../common/sha256.ts';
import { isNewerVersion, VERSION } from '../common/version.ts';
import { readUtf8File, readStateFile } from './config/files.ts';
import { getLauncherPath, formatLauncherScript } from './launcher-script.ts';
import { type Machine, getStateDirectory } from './machine.ts';

/** The running copy of Handoff Desk, which the launcher is installed from. */
export interface LauncherSource {
  /** The directory that holds `cli.js`. */
  programDirectory: string;
  /** Defaults to the running one, which may be an editor's. */
  runtime?: string;
  version?: string;
}

const PROGRAM_FILES = ['cli.js', 'package.json', 'chunks'];
const MAX_RUNTIMES = 4;
/** A bridge loads its code lazily, so a replaced copy stays for as long as an agent may plausibly run. */
const OLD_COPY_RETENTION_MS = 30 * 24 * 60 * 60 * 1000;

const installedSchema = z.object({ version: z.string(), program: z.string(), runtimes: z.array(z.string()) });

const getCopiesDirectory = (machine: Machine): string => join(getStateDirectory(machine), 'program');
const getRecordPath = (machine: Machine): string => join(getStateDirectory(machine), 'launcher.json');

async function copyProgram(machine: Machine, from: string, version: string): Promise<string> {
  // cli.js names its chunks by their content, so its own hash covers the whole program.
  const hash = computeSha256(await readFile(join(from, 'cli.js')));
  const name = `${version}-${hash.slice(0, 8)}`;
  const target = join(getCopiesDirectory(machine), name);
  const isComplete = (): boolean => PROGRAM_FILES.every((file) => existsSync(join(target, file)));
  if (isComplete()) return name;

  await mkdir(getCopiesDirectory(machine), { recursive: true, mode: 0o700 });
  const staging = await mkdtemp(`${target}.new-`);
  try {
    await Promise.all(
      PROGRAM_FILES.map((file) => cp(join(from, file), join(staging, file), { recursive: true })),
    );
    if (!isComplete()) await rm(target, { recursive: true, force: true });
    await rename(staging, target);
  } catch (error) {
    // Two windows may start at once, and the other's copy is the same.
    if (!isComplete()) throw error;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
  return name;
}

async function retireCopy(machine: Machine, replaced: string, current: string): Promise<void> {
  const directory = getCopiesDirectory(machine);
  const now = new Date();
  for (const name of await readdir(directory)) {
    const path = join(directory, name);
    if (name === replaced) await utimes(path, now, now);
    else if (name !== current && now.getTime() - (await stat(path)).mtimeMs > OLD_COPY_RETENTION_MS) {
      await rm(path, { recursive: true, force: true });
    }
  }
}

/** Installs the program and its launcher outside any directory that an update removes. A newer one is kept. */
export async function installLauncher(machine: Machine, source: LauncherSource): Promise<void> {
  const { programDirectory, runtime = process.execPath, version = VERSION } = source;
  const before = await readStateFile(getRecordPath(machine), installedSchema);
  const keepsNewer =
    before &&
    isNewerVersion(before.version, version) &&
    existsSync(join(getCopiesDirectory(machine), before.program, 'cli.js'));
  const installed = {
    ...(keepsNewer ? before : { version, program: await copyProgram(machine, programDirectory, version) }),
    runtimes: [...new Set([runtime, ...(before?.runtimes.filter((path) => existsSync(path)) ?? [])])].slice(
      0,
      MAX_RUNTIMES,
    ),
  };
  const script = formatLauncherScript(machine, installed.program, installed.runtimes);
  if (before && script === (await readUtf8File(getLauncherPath(machine)))) return;
  await writeFile(getLauncherPath(machine), script, { mode: 0o700 });
  await writeFile(getRecordPath(machine), JSON.stringify(installed));
  if (before && before.program !== installed.program)
    await retireCopy(machine, before.program, installed.program);
}

/** For every activation: brings an existing launcher up to date, and installs none. */
export async function refreshLauncher(machine: Machine, source: LauncherSource): Promise<void> {
  if (existsSync(getLauncherPath(machine))) await installLauncher(machine, source);
}
