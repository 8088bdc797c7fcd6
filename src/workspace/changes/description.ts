import { structuredPatch } from 'diff';
import { decodeText } from '../../common/decode.ts';
import type { Omission } from '../../protocol/omissions.ts';
import { splitNul } from '../git.ts';
import { isReservedPath } from '../paths.ts';
import { isBinary } from '../pin.ts';
import { containsPrivateKey, isSecretPath } from '../secrets.ts';
import { maskFileContent } from './credential-masks.ts';
import { decodePath, type GitPath } from './git-path.ts';
import { GITLINK_MODE, parseTreeEntry } from './object-store.ts';
import type { EntryChange, ObjectStore, TreeEntry } from './object-store.ts';
import { MAX_TEXT_BYTES } from './snapshot.ts';
import type { ChangedFile, FileContent } from './types.ts';

const MAX_TOTAL_TEXT_BYTES = 32 * 2 ** 20;
const MAX_BLOB_COUNT = 10_000;
/** This many blobs that git has diffed as text are read without asking for their sizes first. */
const MAX_UNMEASURED_BLOB_COUNT = 64;
const DECODED_DIFF_TIMEOUT_MS = 500;
const DIFF_OPTIONS = [
  '-r',
  '-z',
  '--raw',
  '--patch',
  '--find-renames',
  '--histogram',
  '--ignore-submodules=none',
];

interface RawChange extends EntryChange {
  path: GitPath;
  /** Differs from `path` after a rename. */
  oldPath: GitPath;
  hunks: string;
}

export interface DescribedChange extends Omit<RawChange, 'hunks'> {
  file: Omit<ChangedFile, 'isUncommitted'>;
  content: FileContent;
}

async function diffTrees(store: ObjectStore, before: string, after: string): Promise<RawChange[]> {
  if (before === after) return [];
  const output = await store.readBytes(['diff-tree', ...DIFF_OPTIONS, before, after, '--'], {
    config: { 'core.bigFileThreshold': String(MAX_TEXT_BYTES), 'diff.suppressBlankEmpty': 'false' },
    env: { GIT_DIFF_OPTS: undefined },
  });
  const patchOffset = output.indexOf('\0\0') + 2;
  const records = splitNul(output.toString('latin1', 0, patchOffset)).values();
  const sections = `\n${output.toString('utf8', patchOffset, output.length - 1)}`
    .split('\ndiff --git ')
    .values();
  sections.next();
  const readHunks = () => {
    const section = sections.next().value ?? '';
    const offset = section.indexOf('\n@@ ');
    return offset < 0 ? '' : `${section.slice(offset + 1)}\n`;
  };
  const changes: RawChange[] = [];
  for (const header of records) {
    const [oldMode, newMode, oldOid, newOid, status] = header.slice(1).split(' ');
    const oldPath = records.next().value ?? '';
    const path = status?.startsWith('R') ? (records.next().value ?? '') : oldPath;
    // Git prints a change of type as a deletion and an addition.
    const hunks = status === 'T' ? readHunks() + readHunks() : readHunks();
    changes.push({
      path,
      oldPath,
      before: parseTreeEntry(oldMode, oldOid),
      after: parseTreeEntry(newMode, newOid),
      hunks,
    });
  }
  return changes.filter(({ path }) => !isReservedPath(path));
}

const listBlobs = ({ before, after }: EntryChange) =>
  [before, after].flatMap((entry) => (entry && entry.mode !== GITLINK_MODE ? [entry.oid] : []));

/** The blobs of as many changes as fit the limits, by object id. */
async function readBlobs(store: ObjectStore, changes: RawChange[]): Promise<Map<string, Buffer>> {
  const toInput = (oids: string[]) => ({ input: oids.map((oid) => `${oid}\n`).join('') });
  let oids = [...new Set(changes.flatMap(listBlobs))].slice(0, MAX_BLOB_COUNT);
  let remainingBytes = MAX_TOTAL_TEXT_BYTES;
  if (oids.length > MAX_UNMEASURED_BLOB_COUNT || changes.some(({ hunks }) => hunks === '')) {
    const sizes = (await store.readText(['cat-file', '--batch-check=%(objectsize)'], toInput(oids))).split(
      '\n',
    );
    oids = oids.filter((_, index) => {
      const size = Number(sizes[index]);
      const fits = size <= Math.min(MAX_TEXT_BYTES, remainingBytes);
      if (fits) remainingBytes -= size;
      return fits;
    });
  }
  const blobs = new Map<string, Buffer>();
  if (oids.length === 0) return blobs;
  const output = await store.readBytes(['cat-file', '--batch=%(objectsize)'], toInput(oids));
  let offset = 0;
  remainingBytes = MAX_TOTAL_TEXT_BYTES;
  for (const oid of oids) {
    const start = output.indexOf('\n', offset) + 1;
    const size = Number(output.toString('latin1', offset, start));
    remainingBytes -= size;
    if (size <= MAX_TEXT_BYTES && remainingBytes >= 0) blobs.set(oid, output.subarray(start, start + size));
    offset = start + size + 1;
  }
  return blobs;
}

function readSide(
  entry: TreeEntry | null,
  blobs: Map<string, Buffer>,
): { text?: string; omitted?: Omission } | null {
  if (!entry) return null;
  if (entry.mode === GITLINK_MODE) return { text: `Subproject commit ${entry.oid}\n` };
  const blob = blobs.get(entry.oid);
  if (!blob) return { omitted: 'large' };
  if (isBinary(blob)) return { omitted: 'binary' };
  const text = decodeText(blob);
  return containsPrivateKey(text) ? { omitted: 'secret' } : { text };
}

/** For text that git treats as binary: UTF-16, and files with the `-diff` attribute. Undefined on a timeout. */
function diffDecodedTexts(before: string, after: string): string | undefined {
  const options = { context: 3, timeout: DECODED_DIFF_TIMEOUT_MS };
  return structuredPatch('', '', before, after, undefined, undefined, options)
    ?.hunks.map(
      ({ oldStart, oldLines, newStart, newLines, lines }) =>
        `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join('\n')}\n`,
    )
    .join('');
}

function detectLineEnding(text: string | undefined): string | undefined {
  if (!text?.includes('\n')) return undefined;
  if (!text.includes('\r\n')) return 'LF';
  return /(?<!\r)\n/.test(text) ? 'mixed' : 'CRLF';
}

const formatTransition = (before: string | undefined, after: string | undefined) =>
  before && after && before !== after ? `${before} → ${after}` : undefined;

function getStatus({ path, oldPath, before, after }: RawChange): ChangedFile['status'] {
  if (path !== oldPath) return 'renamed';
  if (!before) return 'added';
  return after ? 'modified' : 'deleted';
}

const hasSecretName = ({ path, oldPath }: RawChange, prefix: string) =>
  [path, oldPath].some((name) => isSecretPath(prefix + decodePath(name)));

function describeChange(change: RawChange, blobs: Map<string, Buffer>, prefix: string): DescribedChange {
  const { hunks, ...entries } = change;
  const [before, after] = [readSide(change.before, blobs), readSide(change.after, blobs)];
  const isSecret =
    hasSecretName(change, prefix) || before?.omitted === 'secret' || after?.omitted === 'secret';
  let omitted = isSecret ? 'secret' : (after?.omitted ?? before?.omitted);
  let patch = omitted ? '' : hunks;
  if (!omitted && hunks === '' && change.before?.oid !== change.after?.oid) {
    const decodedPatch = diffDecodedTexts(before?.text ?? '', after?.text ?? '');
    if (decodedPatch === undefined) omitted = 'large';
    patch = decodedPatch ?? '';
  }
  const countLines = (mark: string) => patch.split(`\n${mark}`).length - 1;
  const keepText = (side: typeof before) => side && { text: isSecret ? undefined : side.text };
  const { content, addedCredentialLines } = maskFileContent({
    before: keepText(before),
    after: keepText(after),
    patch,
  });
  const file = {
    path: prefix + decodePath(change.path),
    status: getStatus(change),
    from: change.path === change.oldPath ? undefined : prefix + decodePath(change.oldPath),
    added: countLines('+'),
    removed: countLines('-'),
    omitted,
    modeChange: formatTransition(change.before?.mode, change.after?.mode),
    lineEndingChange: formatTransition(detectLineEnding(before?.text), detectLineEnding(after?.text)),
    addedCredentialLines,
  };
  return { ...entries, file, content };
}

/** Each file that differs between two trees, with its hunks and both sides. `prefix` precedes the displayed paths. */
export async function describeChanges(store: ObjectStore, before: string, after: string, prefix = '') {
  const changes = await diffTrees(store, before, after);
  const readable = changes.filter((change) => !hasSecretName(change, prefix));
  const blobs = await readBlobs(store, readable);
  return changes.map((change) => describeChange(change, blobs, prefix));
}
