import { doGlobsOverlap } from '../../common/globs.ts';
import { joinLines, limitLines, formatList, formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { RowId, TaskId } from '../../protocol/ids.ts';
import { logEvent } from '../events/log.ts';
import { actingLane, args, flag, id, integer, listOf, shortText } from '../kernel/fields.ts';
import { getNextRowId } from '../kernel/ids.ts';
import { defineKind, defineOperation } from '../kernel/operation.ts';
import type { TransactionContext, Concept, Reply } from '../kernel/operation.ts';
import { mapPage, selectPage, createTaskFilter } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { resolveTask } from '../tasks/repository.ts';
import {
  formatClaimLine,
  toClaimRow,
  deleteClaims,
  listActiveClaims,
  notifyClaimHolders,
} from './repository.ts';
import type { Claim, ClaimRow } from './repository.ts';

const DEFAULT_MINUTES = 60;

type ClaimReply = Reply<{ items: ClaimRow[]; overlaps: ClaimRow[] }>;

/** A lane releases its own claims at or under the paths. The person can release anyone's. */
function releasePatterns(call: TransactionContext, patterns: string[]): ClaimReply {
  const isNamed = ({ pattern }: ClaimRow) =>
    patterns.length === 0 ||
    patterns.some((prefix) => prefix === '.' || pattern === prefix || pattern.startsWith(`${prefix}/`));
  const items = listActiveClaims(call).filter(
    (claim) => (call.isPerson || claim.lane === call.lane) && isNamed(claim),
  );
  deleteClaims(call, items);
  notifyClaimHolders(call, items);
  const text =
    items.length > 0
      ? `${items.map((claim) => claim.id).join(' ')} released by ${call.lane}: ${formatList(
          items.map(({ pattern }) => pattern),
          10,
        )}.`
      : `Nothing released: ${call.lane} holds no such claim.`;
  return { data: { items, overlaps: [] }, text };
}

function claimPatterns(
  call: TransactionContext,
  patterns: string[],
  minutes: number,
  namedTask: TaskId | undefined,
): ClaimReply {
  const { db, lane, now } = call;
  if (patterns.length === 0) throw new DeskError('invalid', 'paths must name at least one path or glob.');
  const task = resolveTask(call, namedTask);
  const overlaps = listActiveClaims(call).filter(
    (claim) => claim.lane !== lane && patterns.some((pattern) => doGlobsOverlap(pattern, claim.pattern)),
  );
  db.write('DELETE FROM claims WHERE expires_at<=?', now);
  const items = patterns.map((pattern) => {
    const [existingId] = db.column<RowId<'C'>>(
      'SELECT id FROM claims WHERE lane=? AND pattern=?',
      lane,
      pattern,
    );
    const claim = {
      id: existingId ?? getNextRowId(db, 'claims'),
      lane,
      pattern,
      task,
      expires_at: now + minutes * 60_000,
    };
    db.write('INSERT OR REPLACE INTO claims VALUES(?,?,?,?,?)', ...Object.values(claim));
    return toClaimRow(claim);
  });
  logEvent(call, 'claim.held', null, formatList(patterns, 5));
  const text = joinLines(
    `${items.map((claim) => claim.id).join(' ')} claimed by ${lane} for ${formatCount(minutes, 'minute')}: ${formatList(patterns, 10)}.`,
    ...limitLines(
      overlaps.map((claim) => `Overlap: ${formatClaimLine(claim, now)}.`),
      20,
      'list kind=claims',
    ),
    overlaps.length > 0 && 'Agree with the holder before you edit there (record kind=message).',
  );
  return { data: { items, overlaps }, text, subjects: items.map((claim) => claim.id) };
}

const claimOperation = defineOperation({
  name: 'claim',
  description: `Tell other lanes which paths or globs you are about to edit, and learn who holds overlapping ones. Advisory; expires after ${DEFAULT_MINUTES} minutes unless claimed again.`,
  access: 'anyone',
  effect: 'write',
  tool: true,
  input: args({
    paths: listOf(shortText(500)),
    release: flag.describe('Give them up; with no paths, all').optional(),
    minutes: integer(1, 24 * 60).optional(),
    task: id('T').optional(),
    ...actingLane,
  }),
  async handle(input, desk) {
    const patterns = [
      ...new Set((await desk.checkout.resolve(desk.location, input.paths)).map(({ path }) => path)),
    ];
    return (call) =>
      input.release
        ? releasePatterns(call, patterns)
        : claimPatterns(call, patterns, input.minutes ?? DEFAULT_MINUTES, input.task);
  },
});

const releaseOperation = defineOperation({
  name: 'claim_release',
  description: "Release one claim, whoever holds it. Other lanes' claims on the same path stay.",
  access: 'person',
  effect: 'write',
  input: args({ id: id('C') }),
  handle: (input) => (call) => {
    const released = listActiveClaims(call).filter((held) => held.id === input.id);
    if (released.length === 0)
      throw new DeskError('not_found', `${input.id} has expired or was released already.`);
    deleteClaims(call, released);
    notifyClaimHolders(call, released);
    return { data: { id: input.id, status: 'released' }, text: `${input.id} released by ${call.lane}.` };
  },
});

const claimKind = defineKind({
  name: 'claims',
  statuses: ['held'],
  list:
    (query) =>
    ({ db, now }) => {
      const page = selectPage<Positioned<Claim>>(
        db,
        {
          select: '* FROM claims',
          key: 'id',
          filters: [['expires_at>?', now], ['lane=?', query.of], createTaskFilter(query)],
        },
        query,
      );
      return mapPage(page, toClaimRow);
    },
  formatLine: (row: ClaimRow, now) => `${row.id} ${formatClaimLine(row, now)}`,
});

export const claims = {
  schema: {
    1: `CREATE TABLE claims(
      id INTEGER PRIMARY KEY AUTOINCREMENT, lane TEXT NOT NULL, pattern TEXT NOT NULL, task INTEGER,
      expires_at INTEGER NOT NULL, UNIQUE(lane, pattern))`,
  },
  laneColumns: { claims: ['lane'] },
  kinds: [claimKind],
  operations: [claimOperation, releaseOperation],
} satisfies Concept;
