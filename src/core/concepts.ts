import { artifacts } from './artifacts/index.ts';
import { briefing } from './briefing/index.ts';
import { changes } from './changes/index.ts';
import { claims } from './claims/index.ts';
import { context } from './context/refs.ts';
import { conversations } from './conversations/index.ts';
import { events } from './events/index.ts';
import { handoffOperations } from './handoff-operations/index.ts';
import { handoffs } from './handoffs/index.ts';
import { inbox } from './inbox/news.ts';
import { jobs } from './jobs/index.ts';
import type { Concept, Kind, Operation } from './kernel/operation.ts';
import { replies } from './kernel/replies.ts';
import { lanes } from './lanes/index.ts';
import { createLookupOperations } from './lookup/index.ts';
import { metrics } from './metrics/index.ts';
import { overview } from './overview/index.ts';
import { records } from './records/index.ts';
import { reviews } from './reviews/index.ts';
import { rules } from './rules/index.ts';
import { search } from './search/repository.ts';
import { settings } from './settings/index.ts';
import { taskClosure } from './task-closure/index.ts';
import { tasks } from './tasks/repository.ts';
import { transfer } from './transfer/index.ts';
import { undo } from './undo/index.ts';
import { workflows } from './workflows/index.ts';

/**
 * One concept for each directory. Tools, REST, the typed client and the reference all derive from this list.
 * It is the order of migrations, tools and event handlers. `oxlint.config.ts` has the order of imports.
 */
const DECLARED_CONCEPTS = [
  briefing,
  handoffs,
  handoffOperations,
  lanes,
  conversations,
  jobs,
  changes,
  reviews,
  undo,
  rules,
  tasks,
  taskClosure,
  records,
  context,
  artifacts,
  search,
  claims,
  workflows,
  events,
  inbox,
  settings,
  overview,
  metrics,
  transfer,
  replies,
] as const;

export const concepts: readonly Concept[] = DECLARED_CONCEPTS;

export const kinds: readonly Kind[] = concepts.flatMap((concept) => concept.kinds ?? []);

const lookupOperationTable = createLookupOperations(kinds);

export const operations: readonly Operation[] = [
  ...concepts.flatMap((concept) => concept.operations ?? []),
  ...lookupOperationTable,
];

const latestFormat = Math.max(...concepts.flatMap(({ schema = {} }) => Object.keys(schema).map(Number)));

/** `migrations[0]` creates format 1. */
export const migrations: readonly string[] = Array.from({ length: latestFormat }, (_, index) =>
  concepts.flatMap(({ schema }) => schema?.[index + 1] ?? []).join(';\n'),
);

type MembersOf<Declared, Key extends string> =
  Declared extends Record<Key, readonly (infer Member)[]> ? Member : never;
type Members<Key extends 'operations' | 'kinds'> = MembersOf<(typeof DECLARED_CONCEPTS)[number], Key>;

export type DeclaredOperation = Members<'operations'> | (typeof lookupOperationTable)[number];
export type DeclaredKind = Members<'kinds'>;
