import fs from 'node:fs';
import { createAnchor, locateAnchor, type Anchor, type LinePosition } from '../common/anchor.ts';
import { decodeText } from '../common/decode.ts';
import { DeskError } from '../protocol/errors.ts';
import { MAX_PINNED_BYTES } from '../protocol/limits.ts';
import { captureSinceRevision, captureWork, recordTake } from './changes/capture.ts';
import type { Capture, Take, WorkRange } from './changes/types.ts';
import { resolveCommit } from './git.ts';
import { identifyWorktrees, listWorktrees, findWorktreeLocation } from './location.ts';
import { toAbsolutePath, resolveInRepository, type PathBase, type RepoPath } from './paths.ts';
import { inspectFile, compareWithPinned, type InspectedFile, type LiveState, type PutBlob } from './pin.ts';
import { normalizePathInput, parsePointer, type LineRange } from './pointer.ts';
import { countUnmergedCommits, readWorktreeStatus, type WorktreeStatus } from './status.ts';

export interface WorktreeLocation extends PathBase {
  branch?: string;
  isLinked: boolean;
  /** Changes when a linked worktree of the repository is added, moved or removed. */
  worktreesFingerprint?: string;
}

export interface PinnedArtifact {
  kind: InspectedFile['kind'] | 'url';
  /** A path in `worktree`, or a URL. */
  target: string;
  worktree?: string;
  lines?: LineRange;
  blob?: string;
  /** The kinds of credential that were masked in the blob. */
  maskedKinds?: string[];
  bytes: number;
}

/** What core knows of a checkout, which may be on another machine. */
export type AnyCheckout = Pick<Checkout, keyof Checkout>;

/**
 * All that the desk asks of git and the project's files. Every method is asynchronous and takes and returns
 * plain JSON, so that the answer can come from another machine's checkout.
 */
export class Checkout {
  readonly #root: string;
  readonly #putBlob: PutBlob;

  constructor(root: string, putBlob: PutBlob) {
    this.#root = root;
    this.#putBlob = putBlob;
  }

  /** The worktree that a directory is in; with no directory, the main one. Undefined outside this repository. */
  async place(directory = this.#root): Promise<WorktreeLocation | undefined> {
    return findWorktreeLocation(this.#root, directory);
  }

  async identifyWorktrees(): Promise<{ id: string; worktree: string }[]> {
    return identifyWorktrees(this.#root);
  }

  /** Checks paths, which need not exist. */
  async resolve(base: PathBase, rawPaths: string[]): Promise<RepoPath[]> {
    return rawPaths.map((raw) => resolveInRepository(this.#root, base, normalizePathInput(raw)));
  }

  /** Stores each text file as it is now. One bad pointer refuses them all before anything is stored. */
  async pin(base: PathBase, rawPointers: string[]): Promise<PinnedArtifact[]> {
    const artifacts: (PinnedArtifact & { content?: Buffer })[] = [];
    let total = 0;
    for (const pointer of rawPointers.map(parsePointer)) {
      if ('url' in pointer) {
        artifacts.push({ kind: 'url', target: pointer.url, bytes: 0 });
        continue;
      }
      const file = resolveInRepository(this.#root, base, pointer.path);
      const inspected = await inspectFile(file, pointer.path, pointer.lines);
      total += inspected.content?.length ?? 0;
      if (total > 4 * MAX_PINNED_BYTES)
        throw new DeskError('too_large', 'One call can pin 200 MB. Link fewer files.');
      artifacts.push({ ...inspected, target: file.path, worktree: file.worktree });
    }
    return Promise.all(
      artifacts.map(async ({ content, ...pinned }) => ({
        ...pinned,
        blob: content && (await this.#putBlob(content)),
      })),
    );
  }

  async liveStates(files: (RepoPath & { blob: string; bytes: number })[]): Promise<(LiveState | null)[]> {
    return Promise.all(
      files.map(async (file) => {
        const live = this.#findFile(file);
        return live ? compareWithPinned(live, file) : 'deleted';
      }),
    );
  }

  /** For each position: its anchor, null where there is no line to quote, or `missing` where there is no file. */
  async anchors(positions: (RepoPath & { line?: number })[]): Promise<(Anchor | null | 'missing')[]> {
    const linesByPath = new Map<string, string[] | undefined>();
    const anchors: (Anchor | null | 'missing')[] = [];
    for (const position of positions) {
      const file = this.#findFile(position);
      const path = file && toAbsolutePath(file);
      if (!path || !fs.existsSync(path)) {
        anchors.push('missing');
        continue;
      }
      if (!linesByPath.has(path)) {
        const { content } = await inspectFile(file, position.path).catch(() => ({ content: undefined }));
        linesByPath.set(path, content && decodeText(content).split('\n'));
      }
      anchors.push((position.line && createAnchor(linesByPath.get(path) ?? [], position.line)) || null);
    }
    return anchors;
  }

  /** Where each anchored line is now. Null where the file is missing, is not text or may hold secrets. */
  async locateAnchors(
    queries: (RepoPath & { line: number; anchor: Anchor })[],
  ): Promise<(LinePosition | null)[]> {
    const positions: (LinePosition | null)[] = queries.map(() => null);
    const byFile = Map.groupBy(queries.entries(), ([, { worktree, path }]) =>
      JSON.stringify([worktree, path]),
    );
    for (const group of byFile.values()) {
      const file = group[0] && this.#findFile(group[0][1]);
      const inspected = file && (await inspectFile(file, file.path).catch(() => undefined));
      if (!inspected?.content) continue;
      const lines = decodeText(inspected.content).split('\n');
      for (const [index, { anchor, line }] of group) positions[index] = locateAnchor(lines, anchor, line);
    }
    return positions;
  }

  /** The text of a small file at the top of the main worktree, such as the overlay. */
  async readSettingsFile(name: string): Promise<string | undefined> {
    const path = toAbsolutePath({ worktree: this.#root, path: name });
    const stat = fs.lstatSync(path, { throwIfNoEntry: false });
    return stat?.isFile() && stat.size < 2 ** 20 ? decodeText(fs.readFileSync(path)) : undefined;
  }

  async commit(worktree: string): Promise<string | undefined> {
    return this.#isWorktree(worktree) ? resolveCommit(worktree) : undefined;
  }

  /** The main worktree first, then those of the given ones that still exist. */
  async statuses(worktrees: string[]): Promise<WorktreeStatus[]> {
    const selected = listWorktrees(this.#root).filter(
      (path, index) => index === 0 || worktrees.includes(path),
    );
    return Promise.all(selected.map(readWorktreeStatus));
  }

  async unmergedCommits(branch: string): Promise<number> {
    return countUnmergedCommits(this.#root, branch);
  }

  /** Records the worktree's content on this machine, to compare with later. None of it enters the desk. */
  async snapshot(worktree: string): Promise<Take> {
    return recordTake(this.#requireWorktree(worktree), listWorktrees(this.#root));
  }

  /** Stores the changes of a handoff's work, or those since the worktree left a git revision. */
  async changes(worktree: string, since: WorkRange | string): Promise<Capture> {
    return typeof since === 'string'
      ? captureSinceRevision(this.#requireWorktree(worktree), since, this.#putBlob)
      : captureWork(this.#requireWorktree(worktree), since, listWorktrees(this.#root), this.#putBlob);
  }

  #requireWorktree(path: string): string {
    if (this.#isWorktree(path)) return path;
    throw new DeskError('not_found', `${path} is not a worktree of this repository any more.`);
  }

  /** Stored paths are checked like user input, because a desk can be copied in from anywhere. */
  #isWorktree(path: string): boolean {
    return listWorktrees(this.#root).includes(path);
  }

  #findFile(file: RepoPath): RepoPath | undefined {
    try {
      return resolveInRepository(this.#root, { worktree: file.worktree }, file.path);
    } catch {
      return undefined;
    }
  }
}
