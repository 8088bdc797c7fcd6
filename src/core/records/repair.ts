const buildHasEventSql = (alias: string, type: string) =>
  `EXISTS(SELECT 1 FROM events WHERE subject='R-'||${alias}.id AND +type='record.${type}')`;

/** As near as SQL comes to the comparison in conflicts.ts. */
const buildNormalizedTextSql = (alias: string) =>
  `coalesce(${alias}.blob, rtrim(lower(trim(${alias}.text)), '. '))`;

const IS_IN_CLOSED_TASK = "EXISTS(SELECT 1 FROM tasks t WHERE t.id=records.task AND t.status='closed')";

const HAS_RIVAL = `EXISTS(SELECT 1 FROM records other INDEXED BY decisions_by_key
  WHERE other.kind='decision' AND other.key=records.key AND other.status IN ('current','conflicting')
    AND other.lane<>records.lane AND ${buildNormalizedTextSql('other')}<>${buildNormalizedTextSql('records')}
    AND (other.task IS records.task OR (other.task IS NULL AND NOT ${IS_IN_CLOSED_TASK})
      OR (records.task IS NULL AND other.task IN (SELECT id FROM tasks WHERE status='open'))))`;

/**
 * Format 1 let a record supersede that of another task under the same key. This restores each superseded record that
 * has no successor in its own task and that no ruling replaced. It runs in the migration, and after an import of
 * format 1 rows, so it must be idempotent.
 *
 * The event log says whether the record had been retracted. A check's outcome was overwritten, so an open task gets
 * the check back as `unclear`. A record with no events came along with another task's export, and is left as it is.
 */
export const REPAIR_TASK_KEYS_SQL = `
  CREATE TABLE restored_records AS SELECT id, key FROM records
    WHERE status='superseded' AND key NOT NULL AND ${buildHasEventSql('records', 'added')}
      AND NOT (kind='check' AND ${IS_IN_CLOSED_TASK})
      AND NOT EXISTS(SELECT 1 FROM records newer INDEXED BY records_by_key
        WHERE newer.lane=records.lane AND newer.key=records.key AND newer.task IS records.task
          AND newer.kind=records.kind AND newer.id>records.id)
      AND NOT (kind='decision' AND EXISTS(SELECT 1 FROM records ruling INDEXED BY records_by_key
        WHERE ruling.lane='person' AND ruling.key=records.key AND ruling.id>records.id
          AND (ruling.task IS NULL OR records.task IS NULL OR ruling.task=records.task)
          AND ${buildHasEventSql('ruling', 'settled')}));
  UPDATE records SET status=CASE
      WHEN ${buildHasEventSql('records', 'retracted')} THEN 'retracted'
      WHEN kind='check' THEN 'unclear'
      WHEN kind IN ('blocker','action') OR (kind='message' AND recipient='person') THEN 'resolved'
      ELSE 'current' END
    WHERE id IN (SELECT id FROM restored_records);
  UPDATE search_entries SET is_latest=1 WHERE subject IN
    (SELECT 'R-'||id FROM restored_records JOIN records USING(id) WHERE status<>'retracted');
  UPDATE records SET status=iif(${HAS_RIVAL}, 'conflicting', 'current')
    WHERE kind='decision' AND (status='conflicting' OR (status='current' AND key IN (SELECT key FROM restored_records)));
  DROP TABLE restored_records`;
