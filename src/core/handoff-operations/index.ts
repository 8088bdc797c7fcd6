import { toRowId } from '../../protocol/ids.ts';
import { HANDOFF_STATUSES, IS_OPEN_SQL, listReturns, requireRevision } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { formatBriefSearchText, getBriefTitle } from '../handoffs/revisions.ts';
import { formatHandoffLine, ROW_EXTRAS_SQL, toHandoffRow } from '../handoffs/views.ts';
import type { RowExtras } from '../handoffs/views.ts';
import { requireRow } from '../kernel/ids.ts';
import { defineKind } from '../kernel/operation.ts';
import type { Concept } from '../kernel/operation.ts';
import { createLaneFilters, createTaskFilter, mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { decideHandoff } from '../reviews/decisions.ts';
import { getHandoff } from './get.ts';
import { formatReturnPart, formatReturnSearchText, returnOperation } from './return.ts';
import { sendOperation } from './send.ts';
import { takeOperation } from './take.ts';
import { updateHandoff } from './update.ts';

const handoffKind = defineKind({
  name: 'handoffs',
  prefix: 'H',
  statuses: [...HANDOFF_STATUSES, 'open', 'returned'],
  list: (query) => (call) => {
    const { status } = query;
    const page = selectPage<Positioned<Handoff & RowExtras>>(
      call.db,
      {
        select: `*, ${ROW_EXTRAS_SQL} FROM handoffs`,
        key: 'id',
        eitherOf: createLaneFilters(query, 'sender', 'receiver'),
        filters: [
          status === 'open' ? [IS_OPEN_SQL] : [status === 'returned' ? 'stage=?' : 'status=?', status],
          ['stage=?', query.group],
          createTaskFilter(query),
        ],
      },
      query,
    );
    return mapPage(page, (handoff) => toHandoffRow(call, handoff, handoff));
  },
  formatLine: formatHandoffLine,
  get: getHandoff,
  update: updateHandoff,
  decide: decideHandoff,
  getIndexedText(db, id, part) {
    const handoff = { id: toRowId(id) };
    const sql = "SELECT status||' '||sender||' → '||receiver FROM handoffs WHERE id=?";
    const parties = requireRow(db.column<string>(sql, handoff.id)[0], id, 'handoffs');
    const returned =
      part.startsWith('return') &&
      listReturns(db, handoff).find(({ number }) => formatReturnPart(number) === part);
    if (returned) return { title: `${parties}, return`, text: formatReturnSearchText(returned) };
    const brief = requireRevision(db, handoff, Number(part.split(' ')[1]));
    return { title: parties, heading: getBriefTitle(brief), text: formatBriefSearchText(brief) };
  },
});

export const handoffOperations = {
  kinds: [handoffKind],
  operations: [sendOperation, takeOperation, returnOperation],
} satisfies Concept;
