import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { normalizeLaneName } from './lanes.ts';
import { getUserDirectory } from './user-directory.ts';

// An agent reads its config at start, so a connection is proven only by its first call through the bridge.

export const getConnectionsDirectory = (directory: string = getUserDirectory()): string =>
  join(directory, 'connections');

const getRestartFlagPath = (product: string, directory?: string): string =>
  join(getConnectionsDirectory(directory), `${normalizeLaneName(product)}.restart`);

export function setFirstCallFlag(product: string, directory: string): void {
  mkdirSync(getConnectionsDirectory(directory), { recursive: true, mode: 0o700 });
  writeFileSync(getRestartFlagPath(product, directory), '');
}

export function isAwaitingFirstCall(product: string, directory: string): boolean {
  return existsSync(getRestartFlagPath(product, directory));
}

export function clearFirstCallFlag(product: string, directory?: string): void {
  rmSync(getRestartFlagPath(product, directory), { force: true });
}
