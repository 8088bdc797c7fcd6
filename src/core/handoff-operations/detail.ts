import type { DeskEvent } from '../../protocol/events.ts';
import { formatId, isId, toRowId } from '../../protocol/ids.ts';
import { canSeeArtifact, requireArtifact, toArtifactRow } from '../artifacts/repository.ts';
import type { ArtifactRow } from '../artifacts/repository.ts';
import { getContextEntry } from '../briefing/context-entries.ts';
import type { ContextEntry } from '../briefing/context-entries.ts';
import { listRefs } from '../context/refs.ts';
import { listSubjectEvents } from '../events/index.ts';
import { listAncestors, listInheritedRefs } from '../handoffs/chain.ts';
import { listDependencies } from '../handoffs/dependencies.ts';
import { canSeeHandoff, listReturns, listRevisions, requireRevision } from '../handoffs/repository.ts';
import type { Handoff, Return, Revision } from '../handoffs/repository.ts';
import { canSeeProposals, toHandoffRow } from '../handoffs/views.ts';
import type { HandoffRow } from '../handoffs/views.ts';
import type { TransactionContext } from '../kernel/operation.ts';

export interface HandoffDetail extends HandoffRow {
  /** The revision numbered `revision`. */
  brief: Revision | null;
  revisionInForce: number;
  revisions: Revision[];
  returns: Return[];
  reason: string | null;
  isSignedOff: boolean;
  after: string[];
  artifacts: (ArtifactRow & { linkedBy: 'brief' | 'return' })[];
  /** Records and other items, pinned by the brief or by a return. */
  context: ContextEntry[];
  inherited: ContextEntry[];
  /** The handoffs that led here, the earliest first. */
  chain: HandoffRow[];
  timeline: DeskEvent[];
}

export function toHandoffDetail(call: TransactionContext, handoff: Handoff): HandoffDetail {
  const { db } = call;
  const row = toHandoffRow(call, handoff);
  const isVisible = canSeeHandoff(call, handoff);
  const loadIfVisible = <Item>(load: () => Item[]) => (isVisible ? load() : []);
  const revisions = loadIfVisible(() =>
    canSeeProposals(call, handoff)
      ? listRevisions(db, handoff)
      : [requireRevision(db, handoff, handoff.revision)],
  );
  const returns = loadIfVisible(() => listReturns(db, handoff));
  const briefRefs = loadIfVisible(() => [
    ...listRefs(db, handoff.id, 'brief', row.revision),
    ...listRefs(db, handoff.id, 'context'),
  ]);
  const refs = [
    ...new Set([
      ...briefRefs,
      ...returns.flatMap(({ number }) => listRefs(db, handoff.id, 'return', number)),
    ]),
  ];
  const artifacts = refs
    .filter((ref) => isId('A', ref))
    .flatMap((ref) =>
      db.number('SELECT 1 FROM artifacts WHERE id=?', toRowId(ref)) ? [requireArtifact(db, ref)] : [],
    );
  return {
    ...row,
    brief: revisions.find(({ number }) => number === row.revision) ?? null,
    revisionInForce: isVisible ? handoff.revision : 0,
    revisions,
    returns,
    reason:
      canSeeProposals(call, handoff) || (isVisible && handoff.status === 'cancelled') ? handoff.reason : null,
    isSignedOff: handoff.is_signed_off === 1,
    after: loadIfVisible(() => listDependencies(db, handoff)),
    artifacts: artifacts
      .filter((artifact) => canSeeArtifact(call, artifact))
      .map((artifact) => ({
        ...toArtifactRow(artifact),
        linkedBy: briefRefs.includes(formatId('A', artifact.id)) ? 'brief' : 'return',
      })),
    context: refs.filter((ref) => !isId('A', ref)).map((ref) => getContextEntry(call, ref)),
    inherited: loadIfVisible(() => listInheritedRefs(db, handoff).map((ref) => getContextEntry(call, ref))),
    chain: loadIfVisible(() =>
      listAncestors(db, handoff)
        .map((ancestor) => toHandoffRow(call, ancestor))
        .reverse(),
    ),
    timeline: loadIfVisible(() => listSubjectEvents(call, row.id)),
  };
}
