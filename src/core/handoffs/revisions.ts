import { truncateToLine } from '../../common/text.ts';
import { isId, type Id } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { fitToBudget, saveOverflow } from '../artifacts/budget.ts';
import { saveLink, shareArtifact } from '../artifacts/links.ts';
import type { ArtifactLink } from '../artifacts/links.ts';
import { requireArtifact } from '../artifacts/repository.ts';
import { addRefs, listRefs } from '../context/refs.ts';
import type { PrepareContext, TransactionContext } from '../kernel/operation.ts';
import { addToIndex, removeFromIndex, shareInIndex, splitIntoChunks } from '../search/repository.ts';
import { countAvailableTokens } from './chain.ts';
import { BRIEF_PARTS, formatHandoffId, requireRevision } from './repository.ts';
import type { Brief, Effort, Handoff, Revision } from './repository.ts';

export interface BriefInput extends Brief {
  note?: string;
  effort: Effort;
}

/** A brief that is within its budget, with the ids of its artifacts. */
export interface StoredBrief extends BriefInput {
  tokens: number;
  artifacts: Id<'A'>[];
  notice?: string;
}

/** Measures a brief and stores any overflow. The returned function saves the artifacts in the transaction. */
export async function prepareBrief(
  desk: PrepareContext,
  brief: BriefInput,
  links: ArtifactLink[] = [],
): Promise<(call: TransactionContext) => StoredBrief> {
  const parts = [...BRIEF_PARTS, 'note' as const].map((part): [typeof part, string] => [
    part,
    brief[part] ?? '',
  ]);
  const fitted = await fitToBudget(desk, 'brief', parts);
  return (call) => {
    const linked = links.map((link) => saveLink(call, link, false));
    const { standIns, artifacts, notice } = saveOverflow(call, fitted, false);
    return { ...brief, ...standIns, tokens: fitted.tokens, artifacts: [...linked, ...artifacts], notice };
  };
}

/** The parts that are given replace those of `base`. */
export function mergeBriefChanges(base: Revision, changes: Partial<BriefInput>): BriefInput {
  return {
    objective: changes.objective ?? base.objective,
    output: changes.output ?? base.output,
    sources: changes.sources ?? base.sources,
    boundaries: changes.boundaries ?? base.boundaries,
    effort: changes.effort ?? base.effort,
    note: changes.note,
  };
}

export const formatBriefPart = (revision: number): string => `brief ${revision}`;

export function formatBriefSearchText(brief: Brief & { note?: string | null }): string {
  return [...BRIEF_PARTS.map((part) => brief[part]), brief.note ?? ''].join('\n');
}

export function getBriefTitle(brief: Brief): string {
  return truncateToLine(brief.objective, 200);
}

/** Adds a revision that only its author and the person can see. Returns its number. */
export function addRevision(
  call: TransactionContext,
  handoff: Pick<Handoff, 'id'>,
  brief: StoredBrief,
  baseRevision?: number,
): number {
  const { db } = call;
  const { objective, output, sources, boundaries, effort, tokens } = brief;
  const number =
    baseRevision === undefined
      ? 1
      : db.number('SELECT max(number) FROM revisions WHERE handoff=?', handoff.id) + 1;
  const content = { objective, output, sources, boundaries, note: brief.note ?? null, effort, tokens };
  db.insert('revisions', {
    handoff: handoff.id,
    number,
    author: call.lane,
    ...content,
    created_at: call.now,
  });
  const text = formatBriefSearchText(brief);
  // Linked files carry over. Overflow does only while the text, which its author can edit, still has its id.
  const carried = (baseRevision === undefined ? [] : listRefs(db, handoff.id, 'brief', baseRevision)).filter(
    (id) =>
      !isId('A', id) || !requireArtifact(db, id).is_brief_overflow || new RegExp(`\\b${id}\\b`).test(text),
  );
  addRefs(db, handoff.id, 'brief', number, [...carried, ...brief.artifacts]);
  addToIndex(
    db,
    { subject: formatHandoffId(handoff), part: formatBriefPart(number), onlyFor: call.lane },
    getBriefTitle(brief),
    splitIntoChunks(text),
  );
  return number;
}

/** The columns that follow the revision in force. Replaced revisions are removed from the search index. */
export function activateRevision(db: Transaction, handoff: Handoff, number: number): Partial<Handoff> {
  for (const replaced of [handoff.revision, handoff.proposed]) {
    if (replaced !== null && replaced !== number)
      removeFromIndex(db, formatHandoffId(handoff), formatBriefPart(replaced));
  }
  const revision = requireRevision(db, handoff, number);
  return {
    revision: number,
    proposed: null,
    title: getBriefTitle(revision),
    brief_tokens: revision.tokens,
    available_tokens: countAvailableTokens(db, { ...handoff, revision: number }),
  };
}

export function shareRevision(db: Transaction, handoff: Handoff, number: number): void {
  shareInIndex(db, formatHandoffId(handoff), formatBriefPart(number));
  for (const ref of [...listRefs(db, handoff.id, 'brief', number), ...listRefs(db, handoff.id, 'context')]) {
    if (isId('A', ref)) shareArtifact(db, ref);
  }
}
