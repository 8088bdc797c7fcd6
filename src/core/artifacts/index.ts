import { DeskError } from '../../protocol/errors.ts';
import { findRowId, type Id } from '../../protocol/ids.ts';
import { logEvent } from '../events/log.ts';
import { args, id, listOf, shortText } from '../kernel/fields.ts';
import { defineKind, defineOperation } from '../kernel/operation.ts';
import type { Concept, PrepareContext } from '../kernel/operation.ts';
import { selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { sliceText } from '../kernel/slices.ts';
import { createNotSharedError, prepareLinks, saveLink } from './links.ts';
import {
  addLiveStates,
  ARTIFACTS_SCHEMA,
  canSeeArtifact,
  formatArtifactLine,
  MARK_OVERFLOW_SQL,
  requireArtifact,
  toArtifactRow,
} from './repository.ts';
import type { Artifact, ArtifactRow } from './repository.ts';

async function requireVisibleRow(desk: PrepareContext, artifactId: Id<'A'>): Promise<ArtifactRow> {
  const artifact = await desk.readUnsynced((db) => requireArtifact(db, artifactId));
  if (!canSeeArtifact(desk, artifact)) throw createNotSharedError(artifactId);
  const row = toArtifactRow(artifact);
  return (await addLiveStates(desk, [row]))[0] ?? row;
}

const artifactKind = defineKind({
  name: 'artifacts',
  prefix: 'A',
  statuses: ['pinned', 'pointer'],
  async list(query, desk) {
    const page = await desk.readUnsynced((db) =>
      selectPage<Positioned<Artifact>>(
        db,
        {
          select: '* FROM artifacts',
          key: 'id',
          filters: [
            ['is_shared OR lane=?', desk.isPerson ? undefined : desk.lane],
            ['lane=?', query.of],
            ["(blob IS NULL)=(?='pointer')", query.status],
            [
              "id IN (SELECT CAST(substr(ref,3) AS INTEGER) FROM handoff_refs WHERE handoff=? AND ref LIKE 'A-%')",
              query.subject && findRowId('H', query.subject),
            ],
          ],
        },
        query,
      ),
    );
    const items = await addLiveStates(desk, page.items.map(toArtifactRow));
    return () => ({ items, cursor: page.cursor });
  },
  formatLine: formatArtifactLine,
  async get(request, desk) {
    const row = await requireVisibleRow(desk, request.id);
    const slice = row.blob
      ? sliceText(await desk.texts.read(row.blob), request, row.lines ?? undefined)
      : undefined;
    const locationNotice = row.worktree ? ` It is in ${row.worktree}.` : '';
    const text = slice
      ? `${formatArtifactLine(row)}, ${slice.span} as pinned:\n${slice.content}`
      : `${formatArtifactLine(row)}. Only the pointer is kept.${locationNotice}`;
    return () => ({ data: { ...row, content: slice?.content ?? null }, text, cursor: slice?.cursor });
  },
  getIndexedText(db, artifactId) {
    const { target, blob } = requireArtifact(db, artifactId);
    return { title: target, heading: target, text: '', blob };
  },
});

const artifactTextOperation = defineOperation({
  name: 'artifact_text',
  description: 'The whole text of a pinned artifact, in one reply.',
  access: 'anyone',
  effect: 'read',
  input: args({ id: id('A') }),
  async handle(input, desk) {
    const row = await requireVisibleRow(desk, input.id);
    if (!row.blob)
      throw new DeskError(
        'invalid',
        `${formatArtifactLine(row)} is only a pointer, with no text in the desk.`,
      );
    const content = await desk.texts.read(row.blob);
    return () => ({ data: { ...row, content }, text: formatArtifactLine(row) });
  },
});

const pinOperation = defineOperation({
  name: 'artifact_pin',
  description:
    'Store files or line ranges as they are now, to link by id later. No lane sees one until a brief links it.',
  access: 'person',
  effect: 'write',
  input: args({ artifacts: listOf(shortText(4000)).describe('path, path:10-20 or URL') }),
  async handle(input, desk) {
    const links = await prepareLinks(desk, input.artifacts);
    return (call) => {
      const items = links.map((link) => toArtifactRow(requireArtifact(call.db, saveLink(call, link, false))));
      for (const item of items) logEvent(call, 'artifact.pinned', item.id);
      return { data: { items }, text: items.map(formatArtifactLine).join('\n') };
    };
  },
});

export const artifacts = {
  schema: {
    1: ARTIFACTS_SCHEMA,
    2: `ALTER TABLE artifacts ADD COLUMN is_brief_overflow INTEGER NOT NULL DEFAULT 0; ${MARK_OVERFLOW_SQL}`,
  },
  laneColumns: { artifacts: ['lane'] },
  worktreeColumns: { artifacts: ['worktree'] },
  kinds: [artifactKind],
  operations: [artifactTextOperation, pinOperation],
} satisfies Concept;
