import { truncateToLine } from '../../common/text.ts';
import { formatArtifactSize, formatRangeSuffix } from '../../protocol/artifacts.ts';
import { formatId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { PinnedArtifact } from '../../workspace/checkout.ts';
import type { LiveState } from '../../workspace/pin.ts';
import { requireRow } from '../kernel/ids.ts';
import type { PrepareContext, Viewer } from '../kernel/operation.ts';

export const ARTIFACTS_SCHEMA = `
  CREATE TABLE artifacts(
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, target TEXT NOT NULL, worktree TEXT,
    start_line INTEGER, end_line INTEGER, blob TEXT, bytes INTEGER NOT NULL, tokens INTEGER NOT NULL,
    lane TEXT NOT NULL, is_shared INTEGER NOT NULL, created_at INTEGER NOT NULL);
  CREATE INDEX artifacts_by_blob ON artifacts(blob)`;

/** Format 1 marked the overflow of a brief only by its title. This also runs after an import of format 1 rows. */
export const MARK_OVERFLOW_SQL =
  "UPDATE artifacts SET is_brief_overflow=1 WHERE kind='text' AND target LIKE '% of a brief, in full'";

/** `text` is content that never was a file, such as the overflow of a brief. */
export type ArtifactKind = PinnedArtifact['kind'] | 'text';

export interface Artifact {
  id: RowId<'A'>;
  kind: ArtifactKind;
  target: string;
  worktree: string | null;
  start_line: number | null;
  end_line: number | null;
  blob: string | null;
  bytes: number;
  tokens: number;
  lane: string;
  /** 0 while it belongs only to briefs that are not accepted. */
  is_shared: number;
  /** 1 for a part of a brief that was over its budget. */
  is_brief_overflow: number;
  created_at: number;
}

export interface ArtifactRow {
  id: string;
  /** `pinned` when its content is in the desk. */
  status: 'pinned' | 'pointer';
  kind: ArtifactKind;
  /** A path in `worktree`, a URL, or the title of a text. */
  target: string;
  worktree: string | null;
  lines: { start: number; end: number } | null;
  /** The hash of the pinned bytes. */
  blob: string | null;
  bytes: number;
  /** Of the linked lines, or of the whole. */
  tokens: number;
  lane: string;
  /** How the file on disk compares with the pinned one, where that was looked at. */
  live?: LiveState;
}

export function requireArtifact(db: Transaction, id: Id<'A'>): Artifact {
  return requireRow(db.first<Artifact>('SELECT * FROM artifacts WHERE id=?', toRowId(id)), id, 'artifacts');
}

export function canSeeArtifact(reader: Viewer, artifact: Artifact): boolean {
  return reader.isPerson || artifact.is_shared === 1 || artifact.lane === reader.lane;
}

export function toArtifactRow(artifact: Artifact): ArtifactRow {
  const { kind, target, worktree, start_line: start, end_line: end, blob, bytes, tokens, lane } = artifact;
  const lines = start && end ? { start, end } : null;
  return {
    id: formatId('A', artifact.id),
    status: blob ? 'pinned' : 'pointer',
    kind,
    target,
    worktree,
    lines,
    blob,
    bytes,
    tokens,
    lane,
  };
}

/** Compares each pinned file with the one on disk now. */
export async function addLiveStates<Row extends ArtifactRow>(
  desk: PrepareContext,
  rows: Row[],
): Promise<Row[]> {
  const files = rows.flatMap(({ id, worktree, target, blob, bytes }) =>
    worktree && blob ? [{ id, worktree, path: target, blob, bytes }] : [],
  );
  const states = files.length > 0 ? await desk.checkout.liveStates(files) : [];
  const byId = new Map(files.map(({ id }, index) => [id, states[index]]));
  return rows.map((row) => ({ ...row, live: byId.get(row.id) ?? undefined }));
}

export function formatArtifactLine({ id, kind, target, lines, tokens, live }: ArtifactRow): string {
  const drift =
    live && live !== 'same'
      ? `; the live file ${live === 'changed' ? 'has changed' : 'was deleted'} since`
      : '';
  return `${id} ${truncateToLine(target, 300)}${formatRangeSuffix(lines)} (${formatArtifactSize(kind, tokens)}${drift})`;
}
