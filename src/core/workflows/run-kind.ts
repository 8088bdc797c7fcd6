import { DeskError } from '../../protocol/errors.ts';
import { findRowId, isId } from '../../protocol/ids.ts';
import { defineKind } from '../kernel/operation.ts';
import { createTaskFilter, mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { cancelRun, decideRun } from './run-control.ts';
import { RUN_STATUSES } from './run-repository.ts';
import type { Run } from './run-repository.ts';
import { formatRunLine, getRun, toRunRow } from './run-views.ts';

export const runKind = defineKind({
  name: 'runs',
  prefix: 'X',
  statuses: [...RUN_STATUSES, 'open'],
  list: (query) => (call) => {
    const { status, subject } = query;
    const page = selectPage<Positioned<Run>>(
      call.db,
      {
        select: '* FROM runs',
        key: 'id',
        filters: [
          status === 'open' ? ["status IN ('pending','running')"] : ['status=?', status],
          [
            isId('S', subject) ? 'schedule=?' : 'workflow=?',
            subject && (findRowId('S', subject) ?? findRowId('W', subject)),
          ],
          ['starter=?', query.of],
          createTaskFilter(query),
        ],
      },
      query,
    );
    return mapPage(page, (run) => toRunRow(call, run));
  },
  formatLine: formatRunLine,
  get: (request) => (call) => getRun(call, request),
  update({ id, status, note }) {
    if (status !== 'cancelled')
      throw new DeskError(
        'forbidden',
        'update can set a run to cancelled. Only the person approves or passes a gate.',
      );
    return (call) => cancelRun(call, id, note);
  },
  decide: decideRun,
});
