import { DeskError } from '../../protocol/errors.ts';
import type { Id } from '../../protocol/ids.ts';
import type { TransactionContext, IndexedText } from '../kernel/operation.ts';

export function findIndexedText(
  { concepts, db }: Pick<TransactionContext, 'concepts' | 'db'>,
  { subject, part }: { subject: Id; part: string },
): IndexedText | undefined {
  for (const { kinds = [] } of concepts) {
    const kind = kinds.find(({ prefix }) => prefix === subject[0]);
    if (kind) return kind.getIndexedText?.(db, subject, part);
  }
  return undefined;
}

/** A missing blob must not fail every search that matches it. `get` reports the error. */
export function ignoreMissingBlob(error: unknown): string {
  if (error instanceof DeskError && error.code === 'not_found') return '';
  throw error;
}
