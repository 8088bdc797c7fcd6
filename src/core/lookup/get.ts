import { joinLines, truncateToLine } from '../../common/text.ts';
import { countTokens } from '../../common/tokens.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, isId, parseId, toRowId, type Id } from '../../protocol/ids.ts';
import { getContextEntry } from '../briefing/context-entries.ts';
import { listBranchKeys } from '../context/keys.ts';
import { resolveHandoffKey } from '../handoff-operations/get.ts';
import { addPulledTokens } from '../handoffs/pulled-tokens.ts';
import { actingLane, args, idOrLane, shortText } from '../kernel/fields.ts';
import { requireKind } from '../kernel/kinds.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { Kind, PrepareContext, Step } from '../kernel/operation.ts';
import { createCursorError } from '../kernel/pagination.ts';
import { parseCursorId } from '../kernel/slices.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import { findLane, listLaneNames, resolveLaneName } from '../lanes/repository.ts';
import { normalizeKey, resolveLaneKey } from '../records/repository.ts';
import { prepareCurrentLines, selectHandoffFindings } from '../reviews/finding-positions.ts';

/** `get` with a lane in place of an id reads that lane's context branch as it is now. */
function resolveOnBranch(desk: PrepareContext, laneInput: string, key = '*') {
  return desk.readUnsynced((db) => {
    const lane = resolveLaneName(db, laneInput);
    const task = findLane(db, desk.lane)?.task ?? null;
    const exact = resolveLaneKey(db, lane, normalizeKey(key), task);
    if (exact) return { id: formatId('R', exact.id) };
    const matches = listBranchKeys(db, lane, task, key);
    if (matches.length > 0 || (key === '*' && listLaneNames(db).includes(lane))) {
      return { index: matches.map((entry) => getContextEntry({ ...desk, db }, entry.id).line) };
    }
    const keys = listBranchKeys(db, lane, task).map((entry) => entry.key);
    const explanation =
      key === '*'
        ? `"${lane}" is not an id such as H-12, nor a lane.${formatSuggestion(lane, listLaneNames(db))}`
        : `${lane} has no key "${truncateToLine(key, 80)}".${formatSuggestion(key, keys)}`;
    throw new DeskError('not_found', `${explanation} Find ids with list or search.`);
  });
}

async function resolveTarget(
  desk: PrepareContext,
  request: { id: string; key?: string; cursor?: string },
): Promise<{ id: Id } | { index: string[] }> {
  const { key, cursor } = request;
  const continued = parseCursorId(cursor);
  if (continued) return { id: continued };
  if (cursor !== undefined) throw createCursorError();
  const isNumber =
    /^\d{1,12}$/.test(request.id) && !(await desk.readUnsynced((db) => findLane(db, request.id)));
  if (isNumber) return resolveTarget(desk, { ...request, id: `H-${Number(request.id)}` });
  const id = parseId(request.id);
  if (!id) return resolveOnBranch(desk, request.id, key);
  if (key === undefined || !isId('H', id)) return { id };
  const applyCurrentLines = await prepareCurrentLines(desk, (db) => selectHandoffFindings(db, toRowId(id)));
  return desk.readUnsynced((db) => {
    applyCurrentLines(db);
    return resolveHandoffKey({ ...desk, db }, id, key);
  });
}

export function createGetOperation(kinds: readonly Kind[]) {
  return defineOperation({
    name: 'get',
    description:
      "Read one item by id: a handoff (H-), artifact (A-), record (R-), finding (F-), review (V-), diff (D-) or task (T-). With a handoff, `key` reads a note of its context as pinned (* lists all); with a lane's name as id, that lane's latest.",
    access: 'anyone',
    effect: 'read',
    tool: true,
    input: args({
      id: idOrLane,
      key: shortText().optional(),
      lines: shortText().describe('Such as 10-40').optional(),
      cursor: shortText().describe('From the last line of a reply that was cut').optional(),
      ...actingLane,
    }),
    async handle(request, desk): Promise<Step> {
      const target = await resolveTarget(desk, request);
      if ('index' in target) {
        const text = joinLines(...target.index) || `${request.id} has no context.`;
        return () => ({ data: { id: request.id, index: target.index }, text });
      }
      const kind = requireKind(kinds, target.id);
      if (!kind.get) throw new DeskError('invalid', `Read ${target.id} with list kind=${kind.name}.`);
      const key = target.id === request.id ? request.key : undefined;
      const read = await kind.get({ ...request, id: target.id, key }, desk);
      if (!/^[AR]-/.test(target.id)) return read;
      return (call) => {
        const reply = read(call);
        addPulledTokens(call, isId('H', request.id) ? request.id : target.id, countTokens(reply.text));
        return reply;
      };
    },
  });
}
