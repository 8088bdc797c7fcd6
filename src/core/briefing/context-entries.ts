import { truncateToLine, formatCount } from '../../common/text.ts';
import { formatId, isId, toRowId, type Id } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { formatArtifactLine, toArtifactRow } from '../artifacts/repository.ts';
import type { Artifact } from '../artifacts/repository.ts';
import { canSeeHandoff, findHandoff } from '../handoffs/repository.ts';
import type { Reader } from '../kernel/operation.ts';
import { findNewerVersion } from '../records/repository.ts';
import type { DeskRecord } from '../records/repository.ts';
import { formatPosition, getMovedPosition } from '../reviews/finding-positions.ts';
import type { Finding } from '../reviews/finding-repository.ts';

/** One line of a handoff's index. */
export interface ContextEntry {
  id: string;
  /** Such as `plan/api v2`. */
  label: string;
  tokens: number;
  /** The record that has since replaced this one on its branch. */
  newer: string | null;
  line: string;
}

function createEntry(id: string, label: string, tokens: number): ContextEntry {
  return {
    id,
    label,
    tokens,
    newer: null,
    line: `${id} ${label}${tokens > 0 ? ` (${formatCount(tokens, 'token')})` : ''}`,
  };
}

function createRecordEntry(db: Transaction, id: string, record: DeskRecord): ContextEntry {
  const name =
    record.key === null
      ? `${record.kind}: ${truncateToLine(record.text, 50)}`
      : `${record.key} v${record.version}`;
  const entry = createEntry(id, record.status === 'retracted' ? `${name}, retracted` : name, record.tokens);
  const newer = findNewerVersion(db, record);
  return newer
    ? { ...entry, newer: formatId('R', newer.id), line: `${entry.line}; newer version: R-${newer.id}` }
    : entry;
}

function formatFindingLabel(db: Transaction, { id, severity, status, path, line, title }: Finding): string {
  const position = path && formatPosition(path, getMovedPosition(db, id) ?? { line, isChanged: false });
  return [severity, status, position, title].filter(Boolean).join(' ');
}

export function getContextEntry(reader: Reader, id: Id): ContextEntry {
  const { db } = reader;
  const number = toRowId(id);
  const record = isId('R', id) && db.first<DeskRecord>('SELECT * FROM records WHERE id=?', number);
  if (record) return createRecordEntry(db, id, record);
  const artifact = isId('A', id) && db.first<Artifact>('SELECT * FROM artifacts WHERE id=?', number);
  if (artifact)
    return {
      ...createEntry(id, artifact.target, artifact.tokens),
      line: formatArtifactLine(toArtifactRow(artifact)),
    };
  const handoff = isId('H', id) && findHandoff(db, toRowId(id));
  if (handoff && !canSeeHandoff(reader, handoff)) return createEntry(id, handoff.status, 0);
  if (handoff) {
    const label = `${handoff.status} by ${handoff.receiver}: ${truncateToLine(handoff.title, 60)}`;
    return createEntry(id, label, handoff.brief_tokens + handoff.return_tokens);
  }
  const stored = isId('F', id) && db.first<Finding>('SELECT * FROM findings WHERE id=?', number);
  const finding = stored && formatFindingLabel(db, stored);
  return createEntry(id, finding ? truncateToLine(finding, 200) : 'archived', 0);
}
