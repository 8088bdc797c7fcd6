import { z } from 'zod';
import { joinLines } from '../../common/text.ts';
import { args } from '../kernel/fields.ts';
import { defineKind, defineOperation } from '../kernel/operation.ts';
import type { Concept } from '../kernel/operation.ts';
import { mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { approvalsOperation } from './approvals.ts';
import { loadCron } from './cron.ts';
import { buildDefinitionSchema } from './definition.ts';
import { cel } from './expressions.ts';
import {
  requireWorkflow,
  toWorkflowDetail,
  toWorkflowRow,
  WORKFLOW_STATUSES,
  WORKFLOWS_SCHEMA,
} from './repository.ts';
import type { Workflow } from './repository.ts';
import { RUN_EVENT_HANDLERS, stepTimeoutTimer } from './run-events.ts';
import { runKind } from './run-kind.ts';
import { RUNS_SCHEMA } from './run-repository.ts';
import { previewOperation, scheduleKind, scheduleOperation } from './schedule-operations.ts';
import { BLOCK_SCHEDULES_SQL, PROPOSALS_SCHEMA, SCHEDULES_SCHEMA } from './schedule-repository.ts';
import { scheduleTimer } from './schedule-timer.ts';
import { sendBackOperation } from './send-back.ts';
import { TEMPLATES } from './templates.ts';
import { decideWorkflow } from './transitions.ts';
import { startTriggeredRuns } from './triggers.ts';
import { validateDefinition } from './validation.ts';
import { formatWorkflow, formatWorkflowLine } from './workflow-format.ts';
import { workflowOperation } from './workflow-operation.ts';

const workflowKind = defineKind({
  name: 'workflows',
  prefix: 'W',
  statuses: WORKFLOW_STATUSES,
  list: (query) => (call) => {
    const page = selectPage<Positioned<Workflow>>(
      call.db,
      {
        select: '* FROM workflows',
        key: 'id',
        filters: [
          ['status=?', query.status],
          ['author=?', query.of],
        ],
      },
      query,
    );
    return mapPage(page, (workflow) => toWorkflowRow(call, workflow));
  },
  formatLine: formatWorkflowLine,
  get: (request) => (call) => {
    const data = toWorkflowDetail(call, requireWorkflow(call.db, request.id));
    return { data, text: formatWorkflow(data) };
  },
  decide: decideWorkflow,
});

const checkOperation = defineOperation({
  name: 'workflow_check',
  description:
    'Read a definition, given as an object or as JSON text, and list what would stop it being saved.',
  access: 'anyone',
  effect: 'read',
  input: args({ definition: z.unknown().optional() }),
  handle({ definition }) {
    const data = validateDefinition(definition ?? '');
    const text = joinLines(...data.problems.map(({ message }) => message)) || 'The definition is valid.';
    return () => ({ data, text });
  },
});

const formatOperation = defineOperation({
  name: 'workflow_format',
  description: 'The JSON schema of a definition, and the templates by name.',
  access: 'anyone',
  effect: 'read',
  input: args({}),
  handle: () => () => ({
    data: { schema: buildDefinitionSchema(), templates: TEMPLATES },
    text: joinLines(...Object.entries(TEMPLATES).map(([key, { description }]) => `${key}: ${description}`)),
  }),
});

/** Workflow definitions, their runs, and the schedules and triggers that start them. */
export const workflows = {
  schema: {
    1: [RUNS_SCHEMA, WORKFLOWS_SCHEMA, SCHEDULES_SCHEMA].join(';\n'),
    2: `${PROPOSALS_SCHEMA}; ${BLOCK_SCHEDULES_SQL}`,
  },
  laneColumns: { runs: ['starter'], workflows: ['author'], schedules: ['author'] },
  kinds: [runKind, workflowKind, scheduleKind],
  operations: [
    sendBackOperation,
    workflowOperation,
    checkOperation,
    formatOperation,
    approvalsOperation,
    scheduleOperation,
    previewOperation,
  ],
  load: () => Promise.all([cel.load(), loadCron()]),
  on: RUN_EVENT_HANDLERS,
  onAnyEvent: startTriggeredRuns,
  timers: [stepTimeoutTimer, scheduleTimer],
} satisfies Concept;
