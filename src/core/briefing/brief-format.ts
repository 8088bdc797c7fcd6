import { formatCount, formatList, joinLines } from '../../common/text.ts';
import type { Id } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { RETURN_LIST_TITLES, RETURN_LISTS } from '../../protocol/returns.ts';
import {
  formatAttachedChanges,
  formatOtherWorktreeChanges,
  formatReturnedChanges,
} from '../changes/format.ts';
import { listRefs, sumRefTokens } from '../context/refs.ts';
import { listInheritedRefs } from '../handoffs/chain.ts';
import { listDependencies } from '../handoffs/dependencies.ts';
import { formatHandoffId, isReturned, requireRevision } from '../handoffs/repository.ts';
import type { Effort, Handoff, Return } from '../handoffs/repository.ts';
import type { Reader } from '../kernel/operation.ts';
import { findLane } from '../lanes/repository.ts';
import { formatOpenFindings } from '../reviews/finding-assignment.ts';
import { getContextEntry } from './context-entries.ts';

const MAX_INDEX_LINES = 12;

const EFFORT_GUIDES: Record<Effort, string | undefined> = {
  lookup: 'Effort: lookup (one worker, 3 to 10 tool calls).',
  comparison: 'Effort: comparison (2 to 4 workers).',
  deep: undefined,
};

/** Lists at most `MAX_INDEX_LINES` of `refs`, and counts the rest. */
function formatRefIndex(reader: Reader, handoff: Handoff, heading: string, refs: Id[]): string | undefined {
  if (refs.length === 0) return undefined;
  const rest = refs.slice(MAX_INDEX_LINES);
  return joinLines(
    heading,
    ...refs.slice(0, MAX_INDEX_LINES).map((ref) => getContextEntry(reader, ref).line),
    rest.length > 0 &&
      `and ${rest.length} more (${formatCount(sumRefTokens(reader.db, rest), 'token')}): get id=${formatHandoffId(handoff)} key=*`,
  );
}

export function formatBrief(reader: Reader, handoff: Handoff, number = handoff.revision): string {
  const { db } = reader;
  const id = formatHandoffId(handoff);
  const revision = requireRevision(db, handoff, number);
  const inherited = listInheritedRefs(db, handoff);
  const after = listDependencies(db, handoff);
  const context = listRefs(db, handoff.id, 'context');
  const worktree = findLane(db, handoff.receiver)?.worktree;
  return joinLines(
    revision.note && `Note from ${formatLaneName(revision.author)}: ${revision.note}`,
    `Objective: ${revision.objective}`,
    `Output: ${revision.output}`,
    `Sources: ${revision.sources}`,
    `Boundaries: ${revision.boundaries}`,
    EFFORT_GUIDES[revision.effort],
    after.length > 0 && `Comes after ${formatList(after, 10)}; get gives their returns.`,
    formatAttachedChanges(db, handoff.id, worktree),
    formatOtherWorktreeChanges(db, [...after, ...context], worktree),
    !isReturned(handoff.status) && formatOpenFindings(db, handoff),
    formatRefIndex(reader, handoff, 'Artifacts (get by id):', listRefs(db, handoff.id, 'brief', number)),
    formatRefIndex(
      reader,
      handoff,
      `Context (pull only what you need: get by id, or search within=${id}):`,
      context,
    ),
    inherited.length > 0 &&
      `Inherited: ${formatCount(inherited.length, 'item')}, ${formatCount(sumRefTokens(db, inherited), 'token')}; get id=${id} key=*`,
  );
}

export function formatReturn(reader: Reader, handoff: Handoff, returned: Return): string {
  const lists = RETURN_LISTS.filter((list) => returned[list].length > 0);
  const refs = listRefs(reader.db, handoff.id, 'return', returned.number);
  return joinLines(
    returned.summary,
    ...lists.map((list) => [`${RETURN_LIST_TITLES[list]}:`, ...returned[list]].join('\n- ')),
    formatReturnedChanges(reader.db, handoff.id, returned.number),
    refs.length > 0 &&
      `Behind it: ${formatCount(sumRefTokens(reader.db, refs), 'token')} in ${formatList(refs, 6)}; search within=${formatHandoffId(handoff)}`,
  );
}

export function formatReturnIndex(reader: Reader, handoff: Handoff, returned: Return): string | undefined {
  return formatRefIndex(
    reader,
    handoff,
    'Linked by the return:',
    listRefs(reader.db, handoff.id, 'return', returned.number),
  );
}
