import { DeskError } from '../../protocol/errors.ts';
import { isId, type Id } from '../../protocol/ids.ts';
import type { TransactionContext, PrepareContext } from '../kernel/operation.ts';
import {
  addToIndex,
  splitIntoChunks,
  splitIntoChunksAsync,
  copyIndexEntries,
  markOutdatedInIndex,
} from './repository.ts';
import type { Chunk } from './repository.ts';
import { findIndexedText, ignoreMissingBlob } from './sources.ts';

/** What the index holds of one text. Its terms follow from the item. */
export type IndexNote = [subject: Id, part: string, onlyFor: string | null, isLatest: number];

/** Selects each `IndexNote` as JSON, in the order of indexing. */
export const buildIndexNotesSql = (where: string): string =>
  `SELECT json_array(subject, part, only_for, is_latest) FROM search_entries WHERE start=0 AND ${where} ORDER BY id`;

/** Reads the blobs that texts are kept in. The returned function indexes the texts that the index lacks. */
export async function prepareReindex(
  desk: PrepareContext,
  blobs: Iterable<string>,
): Promise<(call: TransactionContext, notes: Iterable<IndexNote>) => void> {
  const chunksByBlob = new Map<string, Chunk[]>();
  for (const blob of new Set(blobs))
    chunksByBlob.set(blob, await splitIntoChunksAsync(await desk.texts.read(blob).catch(ignoreMissingBlob)));

  return (call, notes) => {
    const { db } = call;
    const subjectsByContent = new Map<string, string>();
    for (const [subject, part, onlyFor, isLatest] of notes) {
      if (db.number('SELECT 1 FROM search_entries WHERE subject=? AND part=?', subject, part)) continue;
      const source = findIndexedText(call, { subject, part });
      if (!source) continue;
      const { heading = '', text, blob } = source;
      const chunks = blob ? chunksByBlob.get(blob) : splitIntoChunks(text);
      if (!chunks) throw new DeskError('moved', 'The desk changed meanwhile. Try again.');
      const content = blob && isId('A', subject) ? `${blob} ${heading}` : undefined;
      const duplicate = content && subjectsByContent.get(content);
      if (duplicate) copyIndexEntries(db, { subject, onlyFor }, duplicate);
      else addToIndex(db, { subject, part, onlyFor }, heading, chunks);
      if (content && !duplicate) subjectsByContent.set(content, subject);
      if (!isLatest) markOutdatedInIndex(db, subject);
    }
  };
}
