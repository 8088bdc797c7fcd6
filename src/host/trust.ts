import fs from 'node:fs';
import { join } from 'node:path';
import type { DeskAddress } from '../client/address.ts';
import { computeSha256 } from '../common/sha256.ts';
import { getUserDirectory } from '../protocol/user-directory.ts';

/**
 * The user's list of trusted desks. A desk's key is marked with the path and with the inode of its directory:
 * a moved repository keeps the one, a restored backup keeps the other, and a copy or a clone has neither.
 */
export class TrustList {
  readonly #address: DeskAddress;
  #confirmed: string | undefined;

  constructor(address: DeskAddress) {
    this.#address = address;
  }

  has(key: string): boolean {
    if (key === this.#confirmed) return true;
    const markersExist = this.#listMarkerPaths(key).map((marker) => fs.existsSync(marker));
    // A desk that was moved out of the worktree is marked with the inode of the directory that it left.
    const formerMarkers = this.#listMarkerPaths(key, this.#address.workspaceDeskDirectories);
    if (!markersExist.includes(true) && !formerMarkers.some((marker) => fs.existsSync(marker))) return false;
    if (markersExist.includes(false)) this.add(key);
    this.#confirmed = key;
    return true;
  }

  add(key: string): void {
    fs.mkdirSync(join(getUserDirectory(), 'trusted'), { recursive: true, mode: 0o700 });
    for (const marker of this.#listMarkerPaths(key)) fs.writeFileSync(marker, '');
    this.#confirmed = key;
  }

  #listMarkerPaths(key: string, directories = [this.#address.storageDirectory]): string[] {
    const inodes = directories.flatMap((path) => fs.statSync(path, { throwIfNoEntry: false })?.ino || []);
    return [this.#address.root, ...inodes].map((identity) =>
      join(getUserDirectory(), 'trusted', computeSha256(`${key} ${identity}`).slice(0, 32)),
    );
  }
}
