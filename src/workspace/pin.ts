import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { applyMasks, findCredentials, listCredentialKinds } from '../common/credentials.ts';
import { decodeText } from '../common/decode.ts';
import { getErrorMessage } from '../common/errors.ts';
import { computeSha256 } from '../common/sha256.ts';
import { countLines, formatCount } from '../common/text.ts';
import { DeskError } from '../protocol/errors.ts';
import { MAX_PINNED_BYTES } from '../protocol/limits.ts';
import { toAbsolutePath, type RepoPath } from './paths.ts';
import type { LineRange } from './pointer.ts';
import { containsPrivateKey, isSecretPath } from './secrets.ts';

export type PutBlob = (bytes: Uint8Array) => Promise<string>;

export interface InspectedFile {
  /** Only a `file` has its content kept. The others are pointers. */
  kind: 'file' | 'binary' | 'secret' | 'folder';
  bytes: number;
  /** With its credentials masked. `bytes` is the size before that. */
  content?: Buffer;
  maskedKinds?: string[];
  lines?: LineRange;
}

const BINARY_SAMPLE_BYTES = 8000;

export function isBinary(content: Uint8Array): boolean {
  return decodeText(content.subarray(0, BINARY_SAMPLE_BYTES)).includes('\0');
}

/** A file without credentials keeps its exact bytes. One with any is stored as UTF-8. */
function maskContent(
  content: Buffer,
  text = decodeText(content),
): { content: Buffer; maskedKinds?: string[] } {
  const credentials = findCredentials(text);
  if (credentials.length === 0) return { content };
  return {
    content: Buffer.from(applyMasks(text, credentials)),
    maskedKinds: listCredentialKinds(credentials),
  };
}

/** Reads a linked file and decides whether its content may be kept. It stores nothing. */
export async function inspectFile(
  file: RepoPath,
  rawPath: string,
  lines?: LineRange,
): Promise<InspectedFile> {
  const path = toAbsolutePath(file);
  if (!fs.existsSync(path)) {
    throw new DeskError('not_found', `${file.path} does not exist in ${file.worktree}. Check the path.`);
  }
  const stat = fs.statSync(path);
  const createPointer = (kind: InspectedFile['kind']): InspectedFile => ({ kind, bytes: stat.size, lines });
  if (stat.isDirectory()) return createPointer('folder');
  if (isSecretPath(file.path) || isSecretPath(rawPath)) return createPointer('secret');
  if (!stat.isFile()) return createPointer('binary');
  const isTooLarge = stat.size > MAX_PINNED_BYTES;
  const pendingContent = isTooLarge
    ? buffer(fs.createReadStream(path, { end: BINARY_SAMPLE_BYTES }))
    : fs.promises.readFile(path);
  const content = await pendingContent.catch((error) => {
    throw new DeskError('invalid', `${file.path} cannot be read: ${getErrorMessage(error)}`);
  });
  if (isBinary(content)) return createPointer('binary');
  if (isTooLarge) {
    throw new DeskError(
      'too_large',
      `${file.path} is over 50 MB. Link a smaller extract, or name it in the text.`,
    );
  }
  const text = decodeText(content);
  if (containsPrivateKey(text)) return createPointer('secret');
  const lineCount = Math.max(countLines(text), 1);
  if (lines && lines.start > lineCount) {
    throw new DeskError(
      'invalid',
      `${file.path} has ${formatCount(lineCount, 'line')}, so it has no line ${lines.start}.`,
    );
  }
  return {
    ...createPointer('file'),
    ...maskContent(content, text),
    lines: lines && { start: lines.start, end: Math.min(lines.end, lineCount) },
  };
}

export type LiveState = 'same' | 'changed' | 'deleted';

export async function compareWithPinned(
  file: RepoPath,
  pinned: { blob: string; bytes: number },
): Promise<LiveState> {
  const stat = await fs.promises.stat(toAbsolutePath(file)).catch(() => undefined);
  if (!stat?.isFile()) return 'deleted';
  if (stat.size !== pinned.bytes) return 'changed';
  const content = await fs.promises.readFile(toAbsolutePath(file));
  const isSame =
    computeSha256(content) === pinned.blob || computeSha256(maskContent(content).content) === pinned.blob;
  return isSame ? 'same' : 'changed';
}
