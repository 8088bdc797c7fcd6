import type { z } from 'zod';
import type { CallerInfo } from '../../protocol/caller.ts';
import type { DeskEvent, EventType } from '../../protocol/events.ts';
import type { Id, IdPrefixes, TaskId } from '../../protocol/ids.ts';
import type { Member, TeamRole } from '../../protocol/team.ts';
import type { Blobs } from '../../store/storage.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { AnyCheckout, WorktreeLocation } from '../../workspace/checkout.ts';
import type { Signals } from './signals.ts';
import type { TextCache } from './text-cache.ts';

export interface Caller extends CallerInfo {
  /** Decided by the host, from the token. */
  role: 'agent' | 'person';
  /** On a team desk, whose token it is. */
  member?: Member;
}

/** State that is shared by all calls to a desk. */
export interface Services {
  readonly signals: Signals;
  readonly concepts: readonly Concept[];
  /** Whether this user made, or has vouched for, the desk that holds this key. */
  readonly trust: { has(key: string): boolean; add(key: string): void };
}

interface ActorContext extends Services {
  readonly caller: Caller;
  /** The lane that the call acts as: `person` for the person. */
  readonly lane: string;
  readonly isPerson: boolean;
  readonly location: WorktreeLocation;
}

/** For the asynchronous first phase of an operation, which reads files, runs git and stores blobs. */
export interface PrepareContext extends ActorContext {
  readonly checkout: AnyCheckout;
  readonly blobs: Blobs;
  readonly texts: TextCache;
  /** Aborts when the caller disconnects. */
  readonly signal: AbortSignal | undefined;
  /** Joins the lane ahead of the step, for an operation that is about to take long. */
  enterLane(): Promise<void>;
  /** What this reads can change before the step runs, so the step checks it again. */
  readUnsynced<Result>(read: (db: Transaction) => Result): Promise<Result>;
}

/** For the synchronous second phase, which runs in one transaction. */
export interface TransactionContext extends ActorContext {
  readonly db: Transaction;
  readonly now: number;
  /** The events of this transaction so far. */
  readonly logged: DeskEvent[];
}

/** The identity that visibility checks use. */
export type Viewer = Pick<TransactionContext, 'lane' | 'isPerson'>;

/** The part of a context that a read on behalf of a viewer needs. */
export type Reader = Viewer & Pick<TransactionContext, 'db'>;

export interface Reply<Data = unknown> {
  /** For programs. */
  data: Data;
  /** For models and terminals. */
  text: string;
  /** Where the next page starts. */
  cursor?: string;
  /** The items that the caller's conversation now works on, where that is not just `data.id`. */
  subjects?: string[];
  /** Of a decision: the number that `undo` takes. */
  decision?: number;
}

export type Step<Data = unknown> = (call: TransactionContext) => Reply<Data>;

export interface Operation<Name extends string = string, Input = unknown, Data = unknown> {
  name: Name;
  /** Written for a model that has read nothing else. */
  description: string;
  access: 'anyone' | 'agent' | 'person';
  /**
   * A write joins its lane, and a retry of it takes effect once. A report comes from an agent's hook and not from
   * its model: it takes effect once too, but joins no lane and counts towards no context.
   */
  effect: 'read' | 'write' | 'report';
  /** The role that it needs on a team desk, where that is more than `access` and `effect` imply. */
  teamRole?: TeamRole;
  /** When the person calls it, it is a decision about `input.id` that `undo` can reverse. It must change only rows. */
  undoable?: true;
  /** Offered to agents over MCP. */
  tool?: true;
  input: z.ZodType<Input>;
  /** The lane to act as when the caller names none, ahead of the usual default. */
  resolveLane?(input: Input, db: Transaction, signals: Signals): string | undefined;
  handle(input: Input, desk: PrepareContext): Step<Data> | Promise<Step<Data>>;
}

export function defineOperation<const Name extends string, Input, Data>(
  operation: Operation<Name, Input, Data>,
): Operation<Name, Input, Data> {
  return operation;
}

export interface Item {
  id: string;
  status: string;
}

export interface ListQuery {
  status?: string;
  task?: TaskId;
  /** Only what concerns this lane. */
  of?: string;
  /** Only what belongs to this id. */
  subject?: string;
  /** A kind's own subdivision, such as a handoff's stage. */
  group?: string;
  /** Of events. The times are as typed: a date, or a span such as `2h` that reaches back from now. */
  channel?: string;
  type?: string;
  since?: string;
  until?: string;
  order?: 'newest' | 'oldest';
  cursor?: string;
  limit: number;
}

export interface Page<Row> {
  items: Row[];
  cursor?: string;
}

export interface GetRequest<Prefix extends string = string> {
  id: Id<Prefix>;
  key?: string;
  lines?: string;
  cursor?: string;
  /** Gives all of a long text, with no cursor. */
  isWhole?: boolean;
}

export interface UpdateRequest<Prefix extends string = string> {
  id: Id<Prefix>;
  status: string;
  note?: string;
  objective?: string;
  output?: string;
  sources?: string;
  boundaries?: string;
}

/** The person's `accept` or `reject`. */
export interface Decision<Prefix extends string = string> {
  id: Id<Prefix>;
  /** The revision that they saw. */
  revision?: number;
  /** Their reason, when they reject. */
  rejection?: string;
  /** Their words, when they accept. */
  note?: string;
  /** Which gate of a run. */
  node?: string;
}

/** A type of item, as `list`, `get`, `update`, `search`, `accept` and `reject` reach it. */
export interface Kind<
  Name extends string = string,
  Row extends Item = Item,
  Detail = unknown,
  Prefix extends string = string,
> {
  name: Name;
  /** The letter of its ids. */
  prefix?: Prefix;
  statuses: readonly string[];
  /** Newest first, unless `query.order` is `oldest`. */
  list(
    query: ListQuery,
    desk: PrepareContext,
  ): ((call: TransactionContext) => Page<Row>) | Promise<(call: TransactionContext) => Page<Row>>;
  formatLine(row: Row, now: number): string;
  get?(request: GetRequest<Prefix>, desk: PrepareContext): Step<Detail> | Promise<Step<Detail>>;
  update?(request: UpdateRequest<Prefix>, desk: PrepareContext): Step<Item> | Promise<Step<Item>>;
  decide?(call: TransactionContext, decision: Decision<Prefix>): Reply<Item>;
  /** What was indexed as `part` of an item, to show a search hit or to build the index again. */
  getIndexedText?(db: Transaction, id: Id<Prefix>, part: string): IndexedText;
}

export interface IndexedText {
  /** The title of a search hit. */
  title: string;
  /** Ranks higher than `text`. */
  heading?: string;
  text: string;
  blob?: string | null;
}

export function defineKind<
  const Name extends string,
  Row extends Item,
  Detail = never,
  Prefix extends string = string,
>(kind: Kind<Name, Row, Detail, Prefix>): Kind<Name, Row, Detail> {
  return kind;
}

/** Work that is due at a time. The host's timer does it; a step that sets such a time emits `due`. */
export interface Timer {
  getNextTime(db: Transaction): number | undefined;
  /** Does what is due at `call.now`, which may be nothing. */
  run(call: TransactionContext): void;
}

/** `HandoffId` for `handoff.accepted`, and a plain string where an event's subject is not an item of one table. */
type SubjectId<Type> = Type extends `${infer Name}.${string}` ? TableId<`${Name}s`> : string;
type TableId<Table> = Table extends keyof IdPrefixes ? Id<IdPrefixes[Table]> : string;
/** `subject` is empty for an event that has none. Declared as a method, so that one dispatcher can call them all. */
export type EventHandler<Subject = string> = {
  handle(call: TransactionContext, subject: Subject, event: DeskEvent): void;
}['handle'];
export type EventHandlers = { [Type in EventType]?: EventHandler<SubjectId<Type>> };

/** Tables, operations, kinds and event handlers that `concepts.ts` registers together. */
export interface Concept {
  /** SQL by the format version that adds it. A released version's SQL never changes. */
  schema?: Record<number, string>;
  /** By table, the columns that hold a lane's name. Renaming the lane rewrites them. */
  laneColumns?: Record<string, string[]>;
  /** By table, the columns that hold a worktree's path. Moving the worktree, or an import, rewrites them. */
  worktreeColumns?: Record<string, string[]>;
  operations?: readonly Operation[];
  kinds?: readonly Kind[];
  /** Handlers run in the event's own transaction, once the step that logged it has finished. */
  on?: EventHandlers;
  /** Runs after `on`, for every event, published ones included. */
  onAnyEvent?(call: TransactionContext, event: DeskEvent): void;
  timers?: readonly Timer[];
  /** Imports what only a host needs. It has finished before any operation runs. */
  load?(): Promise<unknown>;
}

export function listColumns(concepts: readonly Concept[], role: 'laneColumns' | 'worktreeColumns') {
  return concepts
    .flatMap((concept) => Object.entries(concept[role] ?? {}))
    .flatMap(([table, columns]) => columns.map((column) => [table, column] as const));
}
