import { findRowId, toRowId } from '../../protocol/ids.ts';
import { formatChangesLine } from '../changes/format.ts';
import { readChangedContents, readChangesDetail, toChangesRow } from '../changes/repository.ts';
import type { Changes } from '../changes/repository.ts';
import { args, id } from '../kernel/fields.ts';
import { defineKind, defineOperation } from '../kernel/operation.ts';
import { mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { getChanges, requireVisibleChanges } from './diff.ts';

export const changesKind = defineKind({
  name: 'changes',
  prefix: 'D',
  statuses: ['returned', 'attached'],
  list: (query) => (call) => {
    const buildHandoffCondition = (condition: string) =>
      `EXISTS(SELECT 1 FROM handoffs h WHERE h.id=handoff AND ${condition})`;
    const page = selectPage<Positioned<Changes>>(
      call.db,
      {
        select: '* FROM changes',
        key: 'id',
        filters: [
          [buildHandoffCondition('(is_accepted OR sender=?)'), call.isPerson ? undefined : call.lane],
          [buildHandoffCondition('task=?'), query.task === undefined ? undefined : toRowId(query.task)],
          ["(return_number IS NULL)=(?='attached')", query.status],
          ['lane=?', query.of],
          ['handoff=?', query.subject && findRowId('H', query.subject)],
        ],
      },
      query,
    );
    return mapPage(page, toChangesRow);
  },
  formatLine: formatChangesLine,
  get: getChanges,
});

export const changesTextsOperation = defineOperation({
  name: 'changes_texts',
  description: 'Both sides of every file of some captured changes, in one reply.',
  access: 'anyone',
  effect: 'read',
  input: args({ id: id('D') }),
  async handle(input, desk) {
    const changes = await requireVisibleChanges(desk, input.id);
    const [detail, contents] = await Promise.all([
      readChangesDetail(desk, changes),
      readChangedContents(desk, changes),
    ]);
    const files = detail.files.map((file, index) => ({
      ...file,
      before: contents[index]?.before?.text ?? null,
      after: contents[index]?.after?.text ?? null,
    }));
    return () => ({ data: { ...detail, files }, text: formatChangesLine(detail) });
  },
});
