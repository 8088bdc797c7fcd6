import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './programs.mjs';

const cacheDirectory = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'handoff-desk');

export function createCondaEnvironment(conda, prefix, spec) {
  const args = ['create', '-q', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec];
  execFileSync(conda, args, { stdio: 'inherit' });
}

/** The directory `name` in the user's cache, which `install(conda, prefix)` fills once. Undefined without conda. */
export function installIntoCache(name, install) {
  const prefix = join(cacheDirectory, name);
  // Written last, so that an interrupted install is done again.
  const marker = join(prefix, '.installed');
  if (existsSync(marker)) return prefix;
  const conda = findProgram('micromamba', 'mamba', 'conda');
  if (!conda) return undefined;
  console.log(`Installing ${name} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  mkdirSync(cacheDirectory, { recursive: true });
  install(conda, prefix);
  writeFileSync(marker, '');
  return prefix;
}
