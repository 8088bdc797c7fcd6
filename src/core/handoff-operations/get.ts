import {
  formatCount,
  formatList,
  formatNumber,
  joinLines,
  limitLines,
  truncateToLine,
} from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { isId, toRowId, type HandoffId, type Id } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { normalizePathInput, removeMention } from '../../workspace/pointer.ts';
import {
  addLiveStates,
  formatArtifactLine,
  requireArtifact,
  toArtifactRow,
} from '../artifacts/repository.ts';
import { formatBrief, formatReturn, formatReturnIndex } from '../briefing/brief-format.ts';
import { getContextEntry } from '../briefing/context-entries.ts';
import { createKeyMatcher } from '../context/keys.ts';
import { listOwnRefs } from '../context/refs.ts';
import { listAncestors, listInheritedRefs } from '../handoffs/chain.ts';
import { listReachableKeys } from '../handoffs/context-pins.ts';
import {
  canSeeHandoff,
  findHandoff,
  isReturned,
  requireHandoff,
  requireVisibleHandoff,
} from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { markRevisionDelivered } from '../handoffs/transitions.ts';
import { deleteNews } from '../inbox/news.ts';
import type { GetRequest, PrepareContext, Reader, Step, TransactionContext } from '../kernel/operation.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import { normalizeKey } from '../records/repository.ts';
import { prepareCurrentLines, selectHandoffFindings } from '../reviews/finding-positions.ts';
import { toHandoffDetail } from './detail.ts';
import type { HandoffDetail } from './detail.ts';

const MAX_EARLIER_RETURNS = 3;

function formatHandoffDetail(call: TransactionContext, handoff: Handoff, detail: HandoffDetail): string {
  if (!canSeeHandoff(call, handoff)) return `${detail.id} ${detail.status}`;
  const { pushed, available, pulled } = detail.tokens;
  const facts = [
    `${detail.id} ${detail.status}${detail.isSignedOff ? ' (signed off)' : ''}`,
    `${detail.from} → ${detail.to}`,
    `revision ${detail.revisionInForce}`,
    detail.task && `task ${detail.task}`,
  ];
  const latest = detail.returns.at(-1);
  const omittedReturnCount = detail.returns.length - 1 - MAX_EARLIER_RETURNS;
  const hasEnded = handoff.status === 'rejected' || handoff.status === 'cancelled';
  return joinLines(
    facts.filter(Boolean).join(', '),
    detail.reason && `${hasEnded ? 'Reason' : 'Your proposed revision was rejected'}: ${detail.reason}`,
    formatBrief(call, handoff),
    ...limitLines(
      detail.artifacts.filter(({ live }) => live && live !== 'same').map(formatArtifactLine),
      10,
      `get id=${detail.id} key=*`,
    ),
    detail.isProposal &&
      `\nProposed revision ${detail.revision}, pending the person's review:\n${formatBrief(call, handoff, detail.revision)}`,
    omittedReturnCount > 0 && `(${formatCount(omittedReturnCount, 'older return')} not shown)`,
    ...detail.returns
      .slice(-1 - MAX_EARLIER_RETURNS, -1)
      .map(
        ({ status, revision, summary }) =>
          `Returned before as ${status}, for revision ${revision}: ${truncateToLine(summary, 300)}`,
      ),
    latest &&
      joinLines(
        `\n${isReturned(handoff.status) ? 'Return' : 'Earlier return'} (${latest.status}) by ${latest.lane}, for revision ${latest.revision}:`,
        formatReturn(call, handoff, latest),
        formatReturnIndex(call, handoff, latest),
      ),
    `Tokens: ${formatNumber(pushed)} pushed, ${formatNumber(available)} available, ${formatNumber(pulled)} pulled.`,
  );
}

export async function getHandoff(
  { id }: GetRequest<'H'>,
  desk: PrepareContext,
): Promise<Step<HandoffDetail>> {
  const linked = await desk.readUnsynced((db) => {
    const refs = listOwnRefs(db, requireHandoff(db, id)).filter((ref) => isId('A', ref));
    return refs.map((ref) => toArtifactRow(requireArtifact(db, ref)));
  });
  const live = new Map((await addLiveStates(desk, linked)).map((artifact) => [artifact.id, artifact.live]));
  const applyCurrentLines = await prepareCurrentLines(desk, (db) => selectHandoffFindings(db, toRowId(id)));
  return (call) => {
    applyCurrentLines(call.db);
    const handoff = requireHandoff(call.db, id);
    const detail = toHandoffDetail(call, handoff);
    for (const artifact of detail.artifacts) artifact.live = live.get(artifact.id);
    if (!call.isPerson) {
      markRevisionDelivered(call, handoff, handoff.revision);
      deleteNews(call.db, id, ['progress', 'rejected', 'returned'], call.lane);
    }
    return { data: detail, text: formatHandoffDetail(call, handoff, detail) };
  };
}

function findArtifactByPath(db: Transaction, refs: Id[], path: string) {
  const artifacts = refs.filter((ref) => isId('A', ref)).map((ref) => ({ ref, ...requireArtifact(db, ref) }));
  const hasEntry = (name: string) => artifacts.some(({ target }) => target.split('/', 1)[0] === name);
  const expected = removeMention(normalizePathInput(path), hasEntry);
  return artifacts.find(({ target }) => target === expected)?.ref;
}

/** What a key means within a handoff: one item to read, or an index of several. */
export function resolveHandoffKey(
  reader: Reader,
  id: HandoffId,
  pattern: string,
): { id: Id } | { index: string[] } {
  const { db } = reader;
  const handoff = requireHandoff(db, id);
  requireVisibleHandoff(reader, handoff);
  const refs = [...listOwnRefs(db, handoff), ...listInheritedRefs(db, handoff)];
  const createIndex = (ids: Id[]) => ({ index: ids.map((ref) => getContextEntry(reader, ref).line) });
  if (/^\*+$/.test(pattern)) {
    // Inheritance is limited to the nearest ancestors.
    const omitted = listAncestors(db, handoff).at(-1)?.parent;
    const hasMore = omitted && findHandoff(db, omitted);
    return {
      index: [...createIndex(refs).index, ...(hasMore ? [`Older context: get id=H-${omitted} key=*`] : [])],
    };
  }
  const keyed = listReachableKeys(db, handoff);
  const exact =
    keyed.find(({ key }) => key === normalizeKey(pattern))?.id ?? findArtifactByPath(db, refs, pattern);
  if (exact && !pattern.endsWith('/')) return { id: exact };
  const matches = keyed.filter(({ key }) => createKeyMatcher(pattern)(key));
  if (matches.length > 0) return createIndex(matches.map((entry) => entry.id));
  const keys = keyed.map(({ key }) => key);
  const keyList = keys.length > 0 ? ` It has ${formatList(keys, 8)}.` : '';
  throw new DeskError(
    'not_found',
    `${id} has no context under "${truncateToLine(pattern, 80)}".${formatSuggestion(pattern, keys)}${keyList} key=* lists all.`,
  );
}
