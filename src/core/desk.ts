import { createHash } from 'node:crypto';
import { truncateToLine } from '../common/text.ts';
import { DeskError } from '../protocol/errors.ts';
import type { DeskEvent } from '../protocol/events.ts';
import { parseId } from '../protocol/ids.ts';
import { DESK, PERSON } from '../protocol/lanes.ts';
import { MASKED_EVENT } from '../protocol/masks.ts';
import type { Store } from '../store/store.ts';
import type { Transaction } from '../store/transaction.ts';
import type { AnyCheckout, WorktreeLocation } from '../workspace/checkout.ts';
import { concepts, operations } from './concepts.ts';
import { logEvent } from './events/log.ts';
import { formatNewsLine } from './inbox/news.ts';
import { addMaskingNotice, maskInput } from './kernel/credential-masks.ts';
import { parseInput, parseToolInput } from './kernel/input-parser.ts';
import type {
  Caller,
  EventHandler,
  Operation,
  PrepareContext,
  Reply,
  Services,
  Step,
  TransactionContext,
} from './kernel/operation.ts';
import {
  findStoredReply,
  formatFirstPage,
  formatNextPage,
  isContinuationCursor,
  storeRetryReply,
} from './kernel/replies.ts';
import type { RetryKey } from './kernel/replies.ts';
import { getRequiredRole, requireRole } from './kernel/roles.ts';
import { Signals } from './kernel/signals.ts';
import { formatSuggestion } from './kernel/suggestions.ts';
import { TextCache } from './kernel/text-cache.ts';
import {
  enterLane,
  identifyLane,
  recordConnection,
  recordLaneActivity,
  reopenLane,
} from './lanes/identity.ts';
import { resolveLaneName } from './lanes/repository.ts';
import { followWorktreeMoves } from './lanes/worktree-moves.ts';
import { initializeDesk } from './settings/trust.ts';
import { recordDecision } from './undo/recorder.ts';

export interface DeskRequest {
  operation: string;
  /** The arguments, as JSON text. */
  body: string;
  caller: Caller;
  /** `text` for a model, `data` for a program, `both` for a terminal. */
  wants: 'text' | 'data' | 'both';
  idempotencyKey?: string;
  signal?: AbortSignal;
  /** The caller's checkout, which overrides the desk's. */
  checkout?: AnyCheckout;
}

type Actor = Pick<TransactionContext, 'caller' | 'lane' | 'isPerson' | 'location'> & {
  isNewToConnection: boolean;
};

const operationsByName = new Map(operations.map((operation) => [operation.name, operation]));

/** The core's entry point: it validates a request, resolves the actor, and runs the operation once. */
export class Desk {
  readonly signals = new Signals();
  readonly #store: Store;
  readonly #checkout: AnyCheckout;
  readonly #texts: TextCache;
  readonly #services: Services;
  readonly #knownWorktreeFingerprints = new Set<string>();
  readonly #loaded = Promise.all(concepts.map(async (concept) => concept.load?.()));

  constructor(store: Store, checkout: AnyCheckout, trust: Services['trust']) {
    this.#store = store;
    this.#checkout = checkout;
    this.#texts = new TextCache(store.blobs);
    this.#services = { signals: this.signals, concepts, trust };
  }

  /** Returns the response body: plain text, or JSON. */
  async handleRequest(request: DeskRequest): Promise<string> {
    await this.#loaded;
    const operation = authorizeOperation(request);
    const input = (request.caller.role === 'agent' && operation.tool ? parseToolInput : parseInput)(
      operation,
      parseJson(request.body),
    );
    // An import restores a desk exactly, and its parts are checksummed.
    const maskedKinds =
      operation.effect === 'read' || operation.name === 'import_add' ? [] : maskInput(input);
    const retry = operation.effect === 'read' ? undefined : getRetryKey(request);
    // Before any preparation, which could fail now although the first attempt succeeded.
    const storedReply = retry && (await this.#store.readUnsynced((db) => findStoredReply(db, retry)));
    if (storedReply !== undefined) return this.#store.transact(() => storedReply);

    const { checkout = this.#checkout } = request;
    const actor = await this.#resolveActor(request.caller, checkout, operation, input);
    const cursor = getStringField(input, 'cursor');
    if (isContinuationCursor(cursor)) {
      return this.#transact(actor, 'read', (call) =>
        formatNextPage(call, cursor, formatNewsLine(call, call.lane)),
      );
    }
    try {
      const step = await operation.handle(input, this.#createPrepareContext(actor, checkout, request.signal));
      return await this.#transact(actor, operation.effect, (call) => {
        const concurrentReply = retry && findStoredReply(call.db, retry);
        if (concurrentReply !== undefined) return concurrentReply;
        const run = () => runWithReactions(call, step);
        const subject = operation.undoable && call.isPerson && getStringField(input, 'id');
        if (maskedKinds.length > 0 && operation.effect === 'write')
          logEvent(call, MASKED_EVENT, null, `${maskedKinds.join(', ')} in the text of ${operation.name}`);
        const { subjects, ...reply } = subject ? recordDecision(call, subject, run) : run();
        const body = renderReply(call, request, addMaskingNotice(call, reply));
        if (retry && call.db.needsSync) storeRetryReply(call, retry, body);
        if (!call.isPerson && operation.effect !== 'report') recordLaneActivity(call, request.body + body);
        const { connection } = call.caller;
        if (connection && operation.effect === 'write') {
          const ids = (subjects ?? [getStringField(reply.data, 'id') ?? '']).filter(
            (id) => parseId(id) === id,
          );
          const origin = { operation: operation.name, lane: call.lane, connection, subjects: ids };
          this.signals.recentReplies.add(body, origin);
        }
        return body;
      });
    } catch (error) {
      throw await this.#appendNewsToError(error, actor, request);
    }
  }

  /** Work that the desk does by itself, such as a timer's. `via` names the cause in the log. */
  async runAsDesk<Data>(
    via: string,
    handle: (desk: PrepareContext) => Step<Data> | Promise<Step<Data>>,
  ): Promise<Data> {
    await this.#loaded;
    const caller: Caller = { role: 'person', via };
    const actor = {
      caller,
      lane: DESK,
      isPerson: true,
      location: await this.#getMainLocation(this.#checkout),
      isNewToConnection: false,
    };
    const step = await handle(this.#createPrepareContext(actor, this.#checkout, undefined));
    return this.#transact(actor, 'read', (call) => runWithReactions(call, step).data);
  }

  async #resolveActor(
    caller: Caller,
    checkout: AnyCheckout,
    operation: Operation,
    input: unknown,
  ): Promise<Actor> {
    const callerLocation = caller.cwd === undefined ? undefined : await checkout.place(caller.cwd);
    await this.#followWorktreeMoves(checkout, callerLocation ?? (await checkout.place()));
    if (caller.role === 'person') {
      return {
        caller,
        lane: PERSON,
        isPerson: true,
        location: callerLocation ?? (await this.#getMainLocation(checkout)),
        isNewToConnection: false,
      };
    }
    const { lane, worktree, isNewToConnection } = await this.#store.readUnsynced((db) => {
      const namedLane = getStringField(input, 'lane') ?? operation.resolveLane?.(input, db, this.signals);
      return identifyLane(db, caller, callerLocation, operation.effect, namedLane);
    });
    const laneLocation = worktree === undefined ? undefined : await checkout.place(worktree);
    return {
      caller,
      lane,
      isPerson: false,
      location: laneLocation ?? callerLocation ?? (await this.#getMainLocation(checkout)),
      isNewToConnection,
    };
  }

  async #followWorktreeMoves(checkout: AnyCheckout, location: WorktreeLocation | undefined): Promise<void> {
    const fingerprint = location?.worktreesFingerprint;
    if (fingerprint === undefined || this.#knownWorktreeFingerprints.has(fingerprint)) return;
    const worktrees = await checkout.identifyWorktrees();
    await this.runAsDesk('host', () => (call) => ({ data: followWorktreeMoves(call, worktrees), text: '' }));
    this.#knownWorktreeFingerprints.add(fingerprint);
  }

  async #getMainLocation(checkout: AnyCheckout) {
    const location = await checkout.place();
    if (location) return location;
    await this.#store.confirm();
    throw new DeskError('unavailable', 'The repository was moved or deleted. Open it where it is now.');
  }

  #createPrepareContext(
    actor: Actor,
    checkout: AnyCheckout,
    signal: AbortSignal | undefined,
  ): PrepareContext {
    return {
      ...this.#services,
      ...actor,
      checkout,
      blobs: this.#store.blobs,
      texts: this.#texts,
      signal,
      enterLane: () => this.#transact(actor, 'write', () => undefined),
      readUnsynced: (read) => this.#store.readUnsynced(read),
    };
  }

  #transact<Result>(
    actor: Actor,
    effect: Operation['effect'],
    work: (call: TransactionContext) => Result,
  ): Promise<Result> {
    return this.#store.transact((db: Transaction) => {
      // The lane may have been renamed while the call waited.
      const lane = actor.isPerson ? actor.lane : resolveLaneName(db, actor.lane);
      const call: TransactionContext = { ...this.#services, ...actor, lane, db, now: Date.now(), logged: [] };
      if (effect === 'write' && !this.#store.exists) initializeDesk(call);
      if (actor.isNewToConnection) recordConnection(call);
      if (effect === 'write' && !actor.isPerson) enterLane(call);
      return work(call);
    });
  }

  /** An error includes the lane's unread news, because an order to stop may explain it. */
  async #appendNewsToError(
    error: unknown,
    { lane, isPerson }: Actor,
    request: DeskRequest,
  ): Promise<unknown> {
    if (!(error instanceof DeskError) || isPerson || request.wants !== 'text' || error.code === 'moved')
      return error;
    const line = await this.#store
      .transact((db) => formatNewsLine({ db, trust: this.#services.trust }, lane))
      .catch(() => undefined);
    return line ? new DeskError(error.code, `${error.message}\n${line}`, error.id) : error;
  }
}

function authorizeOperation({ operation: name, caller }: DeskRequest): Operation {
  const operation = operationsByName.get(name);
  if (!operation) {
    throw new DeskError(
      'not_found',
      `There is no operation "${truncateToLine(name, 40)}".${formatSuggestion(name, operationsByName.keys())}`,
    );
  }
  if (caller.member) requireRole(caller.member, getRequiredRole(operation), name);
  if (operation.access === 'person' && caller.role !== 'person') {
    throw new DeskError('forbidden', `Only the person can ${name}. Call wait for their decision.`);
  }
  if (operation.access === 'agent' && caller.role !== 'agent') {
    throw new DeskError('forbidden', `${name} is for a lane. Call it with the agents' token.`);
  }
  return operation;
}

function parseJson(body: string): unknown {
  try {
    return JSON.parse(body.replace(/^\uFEFF/, '') || '{}');
  } catch {
    throw new DeskError('invalid', 'The body is not valid JSON. Send an object of arguments.');
  }
}

function getStringField(input: unknown, name: 'lane' | 'cursor' | 'id'): string | undefined {
  const value: unknown = input instanceof Object ? Reflect.get(input, name) : undefined;
  return typeof value === 'string' ? value : undefined;
}

function getRetryKey({ idempotencyKey, caller, operation, wants, body }: DeskRequest): RetryKey | undefined {
  if (!idempotencyKey) return undefined;
  const fingerprint = createHash('sha1')
    .update(`${caller.role} ${operation} ${wants} `)
    .update(body)
    .digest('base64url');
  return { key: idempotencyKey, fingerprint };
}

function handleEvent(call: TransactionContext, event: DeskEvent): void {
  for (const concept of concepts) {
    const handlers: Record<string, EventHandler | undefined> | undefined = concept.on;
    if (event.channel === DESK) handlers?.[event.type]?.(call, event.subject ?? '', event);
    concept.onAnyEvent?.(call, event);
  }
}

/** Event handlers may log more events, which the loop then handles too. */
function runWithReactions<Data>(call: TransactionContext, step: Step<Data>): Reply<Data> {
  const reply = step(call);
  if (!call.isPerson && call.logged.length > 0) reopenLane(call);
  for (const event of call.logged) handleEvent(call, event);
  return reply;
}

function renderReply(call: TransactionContext, { wants }: DeskRequest, reply: Reply): string {
  if (wants === 'data') return JSON.stringify(reply.data ?? null);
  if (wants === 'both') return JSON.stringify(reply);
  return formatFirstPage(call, reply, call.isPerson ? undefined : formatNewsLine(call, call.lane));
}
