import type * as vscode from 'vscode';
import type { OutputOf } from '../../client/index.ts';
import { OMISSIONS } from '../../protocol/omissions.ts';
import type { Target } from '../shell/desk.ts';
import { registerDeskDocuments, parseDocumentUri, createDocumentUri } from '../shell/documents.ts';
import type { Shell } from '../shell/feature.ts';

export const CHANGE_SCHEME = 'handoff-desk-change';
const CACHE_TTL_MS = 60_000;

export type ChangeTexts = OutputOf<'changes_texts'>;
export type DiffSide = 'before' | 'after';

const cache = new Map<string, Promise<ChangeTexts>>();

/** A multi-file diff reads every side at once, so one call loads them and they are cached briefly. */
export function loadChangeTexts({ desk, id }: Target): Promise<ChangeTexts> {
  const key = `${id} ${desk.root}`;
  const cached = cache.get(key);
  if (cached) return cached;
  const loading = desk.client.call('changes_texts', { id });
  cache.set(key, loading);
  loading.then(
    () => setTimeout(() => cache.delete(key), CACHE_TTL_MS).unref(),
    () => cache.delete(key),
  );
  return loading;
}

/** One side of a file, which is known by its path after the change. `displayPath` is its old name after a rename. */
export function createChangeUri(
  { desk, id }: Target,
  side: DiffSide,
  path: string,
  displayPath = path,
): vscode.Uri {
  return createDocumentUri(CHANGE_SCHEME, { desk, id: `${id} ${side} ${path}` }, displayPath);
}

function parseChangeAddress({ desk, id: address }: Target) {
  const [id = '', side, ...path] = address.split(' ');
  return {
    target: { desk, id },
    side: side === 'before' ? 'before' : 'after',
    path: path.join(' '),
  } as const;
}

export function parseChangeUri(shell: Shell, uri: vscode.Uri) {
  return parseChangeAddress(parseDocumentUri(shell, uri));
}

export function registerChangeDocuments(shell: Shell): void {
  registerDeskDocuments(shell, CHANGE_SCHEME, async (address) => {
    const { target, side, path } = parseChangeAddress(address);
    const file = (await loadChangeTexts(target)).files.find((candidate) => candidate.path === path);
    return file?.omitted ? `(${OMISSIONS[file.omitted]}: ${side} the change)\n` : (file?.[side] ?? '');
  });
}
