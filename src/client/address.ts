import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFileNumbers } from '../common/directories.ts';
import { hasErrorCode } from '../common/errors.ts';
import { parseTrustedJson } from '../common/json.ts';
import { computeSha256 } from '../common/sha256.ts';
import { getDeskDirectory, getStorageDirectory } from '../protocol/desk-directory.ts';
import { DeskError } from '../protocol/errors.ts';
import type { Member } from '../protocol/team.ts';
import { getUserDirectory } from '../protocol/user-directory.ts';
import { isHomeOrFileSystemRoot, resolveLocation } from '../workspace/location.ts';

export type Role = 'agent' | 'person';

/** A repository's connection to a team desk. It is stored only in the user's own directory. */
export interface Membership {
  /** The same desk at one or more servers. */
  urls: string[];
  member: Member;
  /** The prefix that distinguishes this checkout's paths from other machines'. */
  mark: string;
  agentToken: string;
  /** Absent where the editor keeps it. */
  personToken?: string;
}

const MEMBERSHIP_FILE = 'team.json';

/** A path that every worktree of the repository derives alike, also one from which the root is not known. */
function getRepositoryKey(commonDirectory: string): string {
  return basename(commonDirectory) === '.git' ? dirname(commonDirectory) : commonDirectory;
}

/** Release 0.1 named the directory after either of `keys`, and a team membership stored there must be kept. */
function selectAddressDirectory(keys: [string, string]): string {
  const toDirectory = (key: string) => join(getUserDirectory(), 'desks', computeSha256(key).slice(0, 20));
  const [preferred, other] = [toDirectory(keys[0]), toDirectory(keys[1])];
  if (preferred === other) return preferred;
  const joined = [preferred, other].find((directory) => fs.existsSync(join(directory, MEMBERSHIP_FILE)));
  return joined ?? [preferred, other].find((directory) => fs.existsSync(directory)) ?? preferred;
}

/** One desk's port, tokens and log, in a directory that only the user can read. */
export class DeskAddress {
  readonly root: string;
  readonly commonDirectory: string | undefined;
  readonly directory: string;
  readonly membershipFile: string;
  #cachedMembership: { stamp: string; membership: Membership } | undefined;

  constructor(root: string) {
    this.root = root;
    const commonDirectory = fs.existsSync(root) ? resolveLocation(root).commonDirectory : undefined;
    this.commonDirectory = commonDirectory;
    this.directory = selectAddressDirectory([
      commonDirectory ? getRepositoryKey(commonDirectory) : root,
      root,
    ]);
    this.membershipFile = join(this.directory, MEMBERSHIP_FILE);
  }

  /** Where the journal, checkpoints and blobs are stored. */
  get storageDirectory(): string {
    return getStorageDirectory(this);
  }

  /** Where release 0.1 may have stored this repository's desk. A directory without git still stores it in the first. */
  get workspaceDeskDirectories(): string[] {
    const roots = [this.root, ...(this.commonDirectory ? [getRepositoryKey(this.commonDirectory)] : [])];
    return [...new Set(roots)].map(getDeskDirectory);
  }

  get hasLocalDesk(): boolean {
    return [this.storageDirectory, ...this.workspaceDeskDirectories].some((path) => fs.existsSync(path));
  }

  /** Throws where starting a host would create a desk that the user did not intend. */
  requireDeskLocation(): void {
    const { error } = resolveLocation(this.root);
    if (error !== undefined) {
      throw new DeskError(
        'unavailable',
        `Git cannot open the repository of ${this.root}, so its desk cannot be found (${error}). If the repository was moved, run "git worktree repair" in it.`,
      );
    }
    if (isHomeOrFileSystemRoot(this.root) && !this.hasLocalDesk) {
      throw new DeskError(
        'invalid',
        `${this.root} is a home or root directory, so no desk is created there. Start in a project's directory. To have a desk there regardless, create the directory ${getDeskDirectory(this.root)}.`,
      );
    }
  }

  get logFile(): string {
    return join(this.directory, 'host.log');
  }

  /** Checked at each call, so that a running agent follows a join. The same object while nothing changes. */
  readMembership(): Membership | undefined {
    const stat =
      fs.existsSync(this.membershipFile) && fs.statSync(this.membershipFile, { throwIfNoEntry: false });
    if (!stat) return undefined;
    const stamp = `${stat.ino} ${stat.mtimeMs}`;
    if (this.#cachedMembership?.stamp !== stamp)
      this.#cachedMembership = {
        stamp,
        membership: parseTrustedJson(fs.readFileSync(this.membershipFile, 'utf8')),
      };
    return this.#cachedMembership.membership;
  }

  ensureDirectory(): void {
    fs.mkdirSync(this.directory, { recursive: true, mode: 0o700 });
  }

  /** Undefined until a host has run. */
  readToken(role: Role): string | undefined {
    return this.#readFile(`${role}-token`);
  }

  ensureToken(role: Role): string {
    const newToken = randomBytes(32).toString('base64url');
    return (
      this.readToken(role) ??
      (this.#createOnce(`${role}-token`, newToken) ? newToken : this.ensureToken(role))
    );
  }

  /** Created at the first join and kept, so that work outlives a change of tokens. */
  ensureMachinePrefix(name: string): string {
    this.#createOnce('mark', `${name}@${randomBytes(4).toString('hex')}:`);
    return this.#readFile('mark') ?? '';
  }

  /** The port is kept across restarts. `generation` counts how often it has had to change. */
  readPort(): { generation: number; port: number | undefined } {
    const generation = listFileNumbers(this.directory, 'port').at(-1) ?? 0;
    return { generation, port: Number(this.#readFile(`port-${generation}`)) || undefined };
  }

  hasUsedPort(port: number): boolean {
    return listFileNumbers(this.directory, 'port').some(
      (generation) => this.#readFile(`port-${generation}`) === String(port),
    );
  }

  /** False when another host changed the port first. */
  changePort(fromGeneration: number, port: number): boolean {
    return this.#createOnce(`port-${fromGeneration + 1}`, String(port));
  }

  #readFile(name: string): string | undefined {
    try {
      return fs.readFileSync(join(this.directory, name), 'utf8').trim();
    } catch (error) {
      if (hasErrorCode(error, 'ENOENT')) return undefined;
      throw error;
    }
  }

  /** Publishes the file with a hard link, so that it is never seen half written. */
  #createOnce(name: string, content: string): boolean {
    this.ensureDirectory();
    const temporaryPath = join(this.directory, `.${name}-${randomBytes(6).toString('hex')}`);
    try {
      fs.writeFileSync(temporaryPath, content, { mode: 0o600, flush: true });
      fs.linkSync(temporaryPath, join(this.directory, name));
      return true;
    } catch (error) {
      if (hasErrorCode(error, 'EEXIST')) return false;
      throw error;
    } finally {
      fs.rmSync(temporaryPath, { force: true });
    }
  }
}
