import { isId, toRowId } from '../../protocol/ids.ts';
import type { Concept } from '../kernel/operation.ts';
import { reconcileReadyNews } from './dependencies.ts';
import { laneOperations } from './lane-operations.ts';
import { findHandoff, HANDOFFS_SCHEMA } from './repository.ts';

export const handoffs = {
  schema: { 1: HANDOFFS_SCHEMA },
  laneColumns: { handoffs: ['sender', 'receiver'], revisions: ['author'], returns: ['lane'] },
  operations: laneOperations,
  on: {
    'handoff.undone'(call, subject) {
      const handoff = isId('H', subject) && findHandoff(call.db, toRowId(subject));
      if (handoff) reconcileReadyNews(call, handoff);
    },
  },
} satisfies Concept;
