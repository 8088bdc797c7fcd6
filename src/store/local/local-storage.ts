import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { DeskError } from '../../protocol/errors.ts';
import { createUnrecoverableError, createNewerDeskError } from '../errors.ts';
import { StorageDeletedError } from '../storage.ts';
import type { Checkpoint, IdCounters, JournalRecord, Recovery, Storage } from '../storage.ts';
import { LocalBlobs } from './blobs.ts';
import {
  hasCheckpoint,
  hasNewerFormat,
  readLocalCheckpoint,
  removeTemporaryFiles,
  STATE_FILE,
  writeLocalCheckpoint,
} from './checkpoints.ts';
import {
  computeChecksum,
  ensureDeskDirectory,
  readFileNoFollow,
  rejectSymlink,
  ignoreUnwritableError,
} from './file-system.ts';
import { ID_MARGIN, IdFileWriter, readIdFile } from './id-file.ts';
import { readJournal } from './journal.ts';
import { OwnerClaim, getLatestOwnerNumber, readOwner, createReplacedError, type Owner } from './owners.ts';
import { SegmentWriter } from './segment-writer.ts';
import { buildSegmentChain, listSegments, formatSegmentName } from './segments.ts';

/** The latest owner's number. Rejects when `self` must not follow that owner. */
export async function findReplaceableOwner(
  directory: string,
  self: Owner,
  mayReplace: (owner: Owner) => Promise<void>,
): Promise<number> {
  const number = getLatestOwnerNumber(directory);
  const owner = readOwner(directory, number);
  if ((owner && owner.format > self.format) || hasNewerFormat(directory, self.format))
    throw createNewerDeskError();
  if (owner && !owner.released && owner.instance !== self.instance) await mayReplace(owner);
  return number;
}

/**
 * A desk in a directory. The claim is made when the desk is opened or, if there is no desk yet or the disk
 * takes no writes, at the first append: such a desk can still be read.
 */
export class LocalStorage implements Storage {
  readonly blobs: LocalBlobs;
  readonly #directory: string;
  readonly #self: Owner;
  readonly #mayReplace: (owner: Owner) => Promise<void>;
  #claim: OwnerClaim | undefined;
  #writer: SegmentWriter | undefined;
  #idWriter: IdFileWriter | undefined;
  /** What this host read: the latest owner, the journal's state if it has no claim, and who wrote its last file. */
  #observed = { owner: 0, journal: '', lastWriter: 0 };
  /** A claim's number must be above every journal's, also where the owners' files have been deleted. */
  #highestWriter = 0;
  /** The sequence number of `state.db`, while it is intact. */
  #stateSeq: number | undefined;
  /** From the start of a restore until one succeeds. */
  #isDeleted = false;
  readonly #statePath: string;

  /** `mayReplace` rejects when the desk's present owner must be left alone. */
  constructor(directory: string, self: Owner, mayReplace: (owner: Owner) => Promise<void>) {
    this.#directory = directory;
    this.#statePath = join(directory, STATE_FILE);
    this.#self = self;
    this.#mayReplace = mayReplace;
    this.blobs = new LocalBlobs(directory);
  }

  async recover(): Promise<Recovery> {
    const directory = this.#directory;
    rejectSymlink(directory);
    this.#highestWriter = listSegments(directory).at(-1)?.owner ?? 0;
    const owner =
      this.#claim?.number ?? (await findReplaceableOwner(directory, this.#self, this.#mayReplace));
    this.#closeFiles();
    this.#observed.owner = owner;
    const exists = hasCheckpoint(directory) || listSegments(directory).length > 0;
    if (exists) ignoreUnwritableError(() => this.#acquireClaim());

    if (!this.#claim) this.#observed.journal = this.#fingerprintJournal();
    const chain = buildSegmentChain(listSegments(directory));
    this.#observed.lastWriter = chain.at(-1)?.owner ?? 0;
    const { checkpoint, isCurrent, damage } = readLocalCheckpoint(directory);
    if (exists && !checkpoint && chain[0]?.first !== 1) throw createUnrecoverableError(directory);
    const { hasStart, ...journal } = readJournal(directory, chain, checkpoint?.seq ?? 0);
    // The first record creates the tables. Without it, an empty desk would be served as the real one.
    if (!checkpoint && damage.length > 0 && !hasStart) throw createUnrecoverableError(directory);
    this.#stateSeq = isCurrent ? checkpoint?.seq : undefined;
    const claim = this.#claim;
    if (claim) ignoreUnwritableError(() => this.#startSegment(claim, journal.lastSeq + 1));
    await this.confirm();
    const issuedIds = { counters: readIdFile(directory), margin: journal.damage.length > 0 ? ID_MARGIN : 0 };
    return { ...journal, checkpoint, damage: [...damage, ...journal.damage], issuedIds };
  }

  async append(record: JournalRecord, readIdCounters?: () => IdCounters): Promise<number> {
    if (!this.#writer) this.#confirm();
    const claim = this.#claim ?? this.#acquireDeferredClaim();
    const bytes = (this.#writer ?? this.#startSegment(claim, record.seq)).append(record);
    this.#confirm();
    try {
      if (readIdCounters) (this.#idWriter ??= new IdFileWriter(this.#directory)).write(readIdCounters());
    } catch {
      // The record is saved, so its caller must not get an error. The next append writes every counter again.
    }
    return bytes;
  }

  async checkpoint(checkpoint: Checkpoint): Promise<void> {
    this.#confirm();
    const claim = this.#claim ?? this.#acquireDeferredClaim();
    if (this.#writer?.segment.first !== checkpoint.seq + 1) this.#startSegment(claim, checkpoint.seq + 1);
    await writeLocalCheckpoint(this.#directory, claim, checkpoint, this.#stateSeq);
    this.#stateSeq = checkpoint.seq;
  }

  async confirm(): Promise<void> {
    this.#confirm();
  }

  async restore(checkpoint: Checkpoint): Promise<void> {
    if (!fs.existsSync(dirname(this.#directory))) {
      throw new DeskError('moved', 'The repository was moved or deleted.');
    }
    // The numbering goes on, so that any journal that outlived the deletion sorts before the new one.
    this.#observed.owner = this.#claim?.number ?? this.#observed.owner;
    this.#isDeleted = true;
    this.#closeFiles();
    this.#stateSeq = undefined;
    const claim = this.#acquireClaim();
    await writeLocalCheckpoint(this.#directory, claim, checkpoint, undefined);
    this.#startSegment(claim, checkpoint.seq + 1);
    this.#stateSeq = checkpoint.seq;
    this.#isDeleted = false;
    this.#confirm();
  }

  async close(): Promise<void> {
    this.#claim?.release();
    this.#claim = undefined;
    this.#closeFiles();
  }

  #confirm(): void {
    if (this.#isDeleted) throw new StorageDeletedError();
    if (!this.#claim) {
      if (getLatestOwnerNumber(this.#directory) !== this.#observed.owner) throw createReplacedError();
      return;
    }
    // A deletion can be partial. A successor also prunes files, so a lost claim takes precedence.
    const isIntact =
      (!this.#writer || fs.existsSync(this.#writer.path)) &&
      (this.#stateSeq === undefined || fs.existsSync(this.#statePath));
    this.#claim.confirm();
    if (!isIntact) throw new StorageDeletedError();
  }

  #acquireClaim(): OwnerClaim {
    ensureDeskDirectory(this.#directory);
    const claim = new OwnerClaim(
      this.#directory,
      Math.max(this.#observed.owner, this.#highestWriter),
      this.#self,
    );
    this.#claim = claim;
    removeTemporaryFiles(this.#directory, claim.number);
    this.blobs.removeTemporaryFiles();
    claim.prunePredecessors();
    return claim;
  }

  #acquireDeferredClaim(): OwnerClaim {
    const claim = this.#acquireClaim();
    if (this.#fingerprintJournal() !== this.#observed.journal) throw createReplacedError();
    return claim;
  }

  #startSegment(claim: OwnerClaim, first: number): SegmentWriter {
    const follows = this.#observed.lastWriter;
    const writer = new SegmentWriter(this.#directory, { owner: claim.number, first, follows });
    this.#writer?.close();
    this.#writer = writer;
    return writer;
  }

  #fingerprintJournal(): string {
    const names = listSegments(this.#directory).map(formatSegmentName);
    return computeChecksum(
      ...names,
      ...names.slice(-1).map((name) => readFileNoFollow(join(this.#directory, name))),
    );
  }

  #closeFiles(): void {
    this.#writer?.close();
    this.#claim?.abandon();
    this.#idWriter?.close();
    this.#writer = this.#idWriter = this.#claim = undefined;
  }
}
