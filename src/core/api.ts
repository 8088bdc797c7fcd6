// The types of the operation table, for clients. Importing them loads no code.

import type { WithPlainIds } from '../protocol/ids.ts';
import type { DeclaredKind, DeclaredOperation } from './concepts.ts';
import type { Kind, ListQuery as ParsedListQuery, Operation } from './kernel/operation.ts';

export type OperationName = DeclaredOperation['name'];
type OperationNamed<Name> = Extract<DeclaredOperation, { name: Name }>;
export type InputOf<Name extends OperationName> =
  OperationNamed<Name> extends Operation<string, infer Input> ? WithPlainIds<Input> : never;
export type OutputOf<Name extends OperationName> =
  OperationNamed<Name> extends Operation<string, infer _Input, infer Data> ? WithPlainIds<Data> : never;

export type ListQuery = WithPlainIds<ParsedListQuery>;
export type KindName = DeclaredKind['name'];
type KindNamed<Name> = Extract<DeclaredKind, { name: Name }>;
export type RowOf<Name extends KindName> =
  KindNamed<Name> extends Kind<string, infer Row> ? WithPlainIds<Row> : never;
export type DetailOf<Name extends KindName> =
  KindNamed<Name> extends Kind<string, infer _Row, infer Detail> ? WithPlainIds<Detail> : never;

export type { DeskEvent } from '../protocol/events.ts';
export type { ArtifactRow } from './artifacts/repository.ts';
export type { ChangesDetail, ChangesRow, ListedFile } from './changes/repository.ts';
export type { ClaimRow } from './claims/repository.ts';
export type { LastWords, OpenLane } from './overview/open-work.ts';
export type { ContextEntry } from './briefing/context-entries.ts';
export type { ReviewRow } from './reviews/review-kind.ts';
export type { FindingReply, FindingRow, FindingStatus, Severity } from './reviews/finding-repository.ts';
export type { Brief, Effort, HandoffStatus, Return, Revision, Stage } from './handoffs/repository.ts';
export type { HandoffDetail } from './handoff-operations/detail.ts';
export type { HandoffRow } from './handoffs/views.ts';
export type { Page } from './kernel/operation.ts';
export type { LaneRow } from './overview/lanes.ts';
export type { RecordKind, RecordRow } from './records/repository.ts';
export type { RunDetail, RunRow, StepRow } from './workflows/run-views.ts';
export type { ScheduleRow } from './workflows/schedule-repository.ts';
export type { Comment } from './reviews/comments.ts';
export type { RuleRow } from './rules/repository.ts';
export type { Hit } from './lookup/search.ts';
export type { Obstacle } from './task-closure/obstacles.ts';
export type { TaskRow } from './overview/tasks.ts';
export type { Approval } from './workflows/approvals.ts';
export type { Definition, Edge, NodeOf, NodeType, Problem, WorkflowNode } from './workflows/definition.ts';
export type { WorkflowDetail, WorkflowRow } from './workflows/repository.ts';
