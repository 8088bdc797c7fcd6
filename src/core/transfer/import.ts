import { z } from 'zod';
import { getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import { MARK_OVERFLOW_SQL } from '../artifacts/repository.ts';
import { args, integer } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { PrepareContext, Step, TransactionContext } from '../kernel/operation.ts';
import { REPAIR_TASK_KEYS_SQL } from '../records/repair.ts';
import { prepareReindex } from '../search/reindex.ts';
import { writeSetting } from '../settings/repository.ts';
import { revokeTrust } from '../settings/trust.ts';
import { BLOCK_SCHEDULES_SQL } from '../workflows/schedule-repository.ts';
import { createDamagedFileError, readSectionRows } from './format.ts';
import type { ExportContents } from './format.ts';
import { findLastWorkEvent, logTransfer, selectNewSections } from './lineage.ts';
import { loadSections, omitDroppedTables } from './loader.ts';
import { POINTER_TABLES } from './tables.ts';
import { getMainWorktree, INTERRUPTED, transferId, TransferRegistry } from './transfer-registry.ts';
import { Upload } from './upload.ts';

const uploads = new TransferRegistry<Upload>();

const readNewSections = (desk: PrepareContext, contents: ExportContents) =>
  desk.readUnsynced((db) => selectNewSections({ ...desk, db }, contents));

export const importAddOperation = defineOperation({
  name: 'import_add',
  description:
    'Send one piece of an unzipped export, in order from piece 0. Null means that the transfer was interrupted and must start again.',
  access: 'person',
  effect: 'read',
  teamRole: 'admin',
  input: args({ transfer: transferId, piece: integer(0, 1e9), base64: z.string() }),
  async handle({ transfer, piece, base64 }, desk): Promise<Step<{ pieces: number } | null>> {
    const upload = uploads.find(desk, transfer) ?? (piece === 0 && uploads.add(desk, transfer, new Upload()));
    if (!upload || piece > upload.pieces) return INTERRUPTED;
    const needsBlobs = async (contents: ExportContents) => (await readNewSections(desk, contents)).length > 0;
    try {
      if (piece === upload.pieces) await upload.add(Buffer.from(base64, 'base64'), desk.blobs, needsBlobs);
    } catch (error) {
      uploads.delete(desk, transfer);
      throw error;
    }
    return () => ({ data: { pieces: upload.pieces }, text: `Piece ${piece} received.` });
  },
});

async function prepareImport(
  desk: PrepareContext,
  contents: ExportContents,
): Promise<(call: TransactionContext) => string> {
  const texts = (await readNewSections(desk, contents)).flatMap(({ section }) =>
    Object.values(POINTER_TABLES).flatMap((table) =>
      readSectionRows<{ blob: string | null }>(section, table, ['blob']),
    ),
  );
  const reindex = await prepareReindex(
    desk,
    texts.flatMap(({ blob }) => blob ?? []),
  );
  const root = await getMainWorktree(desk);
  return (call) => {
    const { db } = call;
    const { header } = contents;
    const newSections = selectNewSections(call, contents);
    if (newSections.length === 0)
      return 'Nothing was changed: this desk has all that the file holds, or has moved on.';
    const sections = newSections.map(({ section }) => omitDroppedTables(section));
    loadSections(call, header, sections, root);
    try {
      reindex(
        call,
        sections.flatMap((section) => section.index),
      );
    } catch (error) {
      throw error instanceof DeskError && error.code === 'moved'
        ? error
        : createDamagedFileError(getErrorMessage(error));
    }
    if (header.format < 2) db.write(`${REPAIR_TASK_KEYS_SQL}; ${BLOCK_SCHEDULES_SQL}; ${MARK_OVERFLOW_SQL}`);
    writeSetting(db, 'desk_id', header.desk);
    logTransfer(call, 'desk.imported', null, findLastWorkEvent(db), `${header.contents}, `);
    if (newSections.every(({ isRestored }) => isRestored)) return `Imported ${header.contents}.`;
    revokeTrust(db);
    return `Imported ${header.contents}. The desk hands out no work until you trust it.`;
  };
}

export const importFinishOperation = defineOperation({
  name: 'import_finish',
  description:
    'Import the file that was sent, all or nothing, into an empty desk or the one that it came from. Null means that the transfer must start again.',
  access: 'person',
  effect: 'write',
  teamRole: 'admin',
  input: args({ transfer: transferId }),
  async handle({ transfer }, desk): Promise<Step<{ outcome: string } | null>> {
    const upload = uploads.find(desk, transfer);
    if (!upload) return INTERRUPTED;
    uploads.delete(desk, transfer);
    const load = await prepareImport(desk, upload.finish());
    return (call) => {
      const outcome = load(call);
      return { data: { outcome }, text: outcome };
    };
  },
});
