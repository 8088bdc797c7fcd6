import type { Concept } from '../kernel/operation.ts';
import { CHAINS_SCHEMA, signOffChainOperation } from './chains.ts';
import { changesKind, changesTextsOperation } from './changes.ts';
import { commentOperations } from './comment-operations.ts';
import { COMMENTS_SCHEMA } from './comments.ts';
import { decisionOperations } from './decisions.ts';
import { evidenceOperation } from './evidence.ts';
import { FINDINGS_SCHEMA } from './finding-repository.ts';
import { findingKind } from './findings.ts';
import { mergeSourcesOperation, recaptureOperation } from './merge-operations.ts';
import { reviewKind } from './review-kind.ts';
import { reviewOperation } from './review-operation.ts';
import { deleteComments, discardCommentsOperation, guardUnsentComments } from './unsent-comments.ts';

/** Judging work: diffs, findings, the person's comments, and their decisions on a handoff. */
export const reviews = {
  schema: { 1: `${FINDINGS_SCHEMA};\n${COMMENTS_SCHEMA}; ${CHAINS_SCHEMA}` },
  laneColumns: {
    reviews: ['lane'],
    findings: ['reporter', 'assignee', 'fixed_by'],
    finding_replies: ['author'],
  },
  worktreeColumns: { findings: ['worktree'], comments: ['worktree'] },
  kinds: [findingKind, reviewKind, changesKind],
  operations: [
    ...decisionOperations,
    reviewOperation,
    changesTextsOperation,
    mergeSourcesOperation,
    recaptureOperation,
    evidenceOperation,
    ...commentOperations,
    discardCommentsOperation,
    signOffChainOperation,
  ],
  on: {
    'handoff.accepted': guardUnsentComments,
    'handoff.signed_off': guardUnsentComments,
    'handoff.cancelled': deleteComments,
  },
} satisfies Concept;
