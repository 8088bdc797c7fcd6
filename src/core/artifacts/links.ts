import { countTokens } from '../../common/tokens.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, isId, type Id } from '../../protocol/ids.ts';
import { MASKED_EVENT } from '../../protocol/masks.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { PinnedArtifact } from '../../workspace/checkout.ts';
import { logEvent } from '../events/log.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext, PrepareContext } from '../kernel/operation.ts';
import { addToIndex, splitIntoChunksAsync, copyIndexEntries, shareInIndex } from '../search/repository.ts';
import type { Chunk } from '../search/repository.ts';
import { canSeeArtifact, requireArtifact } from './repository.ts';
import type { ArtifactKind } from './repository.ts';

/** An artifact whose content is stored and measured, ready to be given an id. */
export interface ArtifactDraft extends Omit<PinnedArtifact, 'kind'> {
  kind: ArtifactKind;
  tokens: number;
  isBriefOverflow?: boolean;
  /** Left out when the index has this file already. */
  chunks?: Chunk[];
}

/** A new artifact, or the id of one that exists. */
export type ArtifactLink = ArtifactDraft | Id<'A'>;

function findDuplicate(
  db: Transaction,
  { blob, target }: Pick<PinnedArtifact, 'blob' | 'target'>,
): string | undefined {
  return db.column<string>(
    "SELECT 'A-'||id FROM artifacts WHERE blob=? AND target=? LIMIT 1",
    blob ?? null,
    target,
  )[0];
}

async function createDraft(
  desk: PrepareContext,
  pinned: Omit<ArtifactDraft, 'tokens'>,
  text: string,
): Promise<ArtifactDraft> {
  const { lines } = pinned;
  const linked = lines
    ? text
        .split('\n', lines.end)
        .slice(lines.start - 1)
        .join('\n')
    : text;
  const isIndexed = await desk.readUnsynced((db) => findDuplicate(db, pinned));
  return {
    ...pinned,
    tokens: countTokens(linked),
    chunks: isIndexed ? undefined : await splitIntoChunksAsync(text),
  };
}

/** Pins what an `artifacts` argument names: paths, line ranges, URLs, and the ids of earlier artifacts. */
export async function prepareLinks(desk: PrepareContext, entries: string[] = []): Promise<ArtifactLink[]> {
  const unique = [...new Set(entries)];
  const links: ArtifactLink[] = unique.map((entry) => entry.toUpperCase()).filter((id) => isId('A', id));
  const pointers = unique.filter((pointer) => !isId('A', pointer.toUpperCase()));
  for (const pinned of pointers.length > 0 ? await desk.checkout.pin(desk.location, pointers) : []) {
    links.push(await createDraft(desk, pinned, pinned.blob ? await desk.texts.read(pinned.blob) : ''));
  }
  return links;
}

export async function prepareTextArtifact(
  desk: PrepareContext,
  title: string,
  text: string,
): Promise<ArtifactDraft> {
  const blob = await desk.texts.write(text);
  return createDraft(desk, { kind: 'text', target: title, blob, bytes: Buffer.byteLength(text) }, text);
}

/** Returns the artifact's id. One that is not shared is seen only by its lane and the person. */
export function saveLink(call: TransactionContext, link: ArtifactLink, isShared: boolean): Id<'A'> {
  const { db } = call;
  if (typeof link === 'string') {
    if (!canSeeArtifact(call, requireArtifact(db, link))) throw createNotSharedError(link);
    if (isShared) shareArtifact(db, link);
    return link;
  }
  const number = getNextRowId(db, 'artifacts');
  const indexed = { subject: formatId('A', number), onlyFor: isShared ? null : call.lane };
  const duplicate = findDuplicate(db, link);
  if (duplicate) copyIndexEntries(db, indexed, duplicate);
  else addToIndex(db, indexed, link.target, link.chunks ?? []);
  db.insert('artifacts', {
    id: number,
    kind: link.kind,
    target: link.target,
    worktree: link.worktree ?? null,
    start_line: link.lines?.start ?? null,
    end_line: link.lines?.end ?? null,
    blob: link.blob ?? null,
    bytes: link.bytes,
    tokens: link.tokens,
    lane: call.lane,
    is_shared: Number(isShared),
    is_brief_overflow: link.isBriefOverflow ? 1 : 0,
    created_at: call.now,
  });
  if (link.maskedKinds)
    logEvent(call, MASKED_EVENT, indexed.subject, `${link.maskedKinds.join(', ')} in ${indexed.subject}`);
  return indexed.subject;
}

export function shareArtifact(db: Transaction, id: Id<'A'>): void {
  db.update('artifacts', requireArtifact(db, id).id, { is_shared: 1 });
  shareInIndex(db, id);
}

export function createNotSharedError(id: string): DeskError {
  return new DeskError(
    'forbidden',
    `${id} belongs to a brief that the person has not accepted. Wait for that.`,
  );
}
