import { basename } from 'node:path';
import { formatList } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { CHAT_PRODUCT, isWorkingLane, normalizeLaneName } from '../../protocol/lanes.ts';
import { SILENT_AFTER_MS } from '../../protocol/limits.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { WorktreeLocation } from '../../workspace/checkout.ts';
import { logEvent } from '../events/log.ts';
import { deleteNews } from '../inbox/news.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext, Caller, Operation } from '../kernel/operation.ts';
import { requireLaneAccess } from '../kernel/roles.ts';
import { resolveLaneName, findLane, findProductLane } from './repository.ts';

const CONNECTION_TTL_MS = 30 * 86_400_000;

export function rejectReservedLaneName(lane: string): void {
  if (!isWorkingLane(lane)) {
    throw new DeskError(
      'invalid',
      `"${lane}" is reserved and cannot be a lane. Choose a name such as coder.`,
    );
  }
}

export interface Identity {
  lane: string;
  /** Whether this call is the first by which its connection acts as the lane. */
  isNewToConnection: boolean;
  /** The worktree to act in, where that is not simply the one that the caller runs in. */
  worktree?: string;
}

/** Which lane an agent's call acts as. `named` is its `lane` argument, or the lane that the operation implies. */
export function identifyLane(
  db: Transaction,
  caller: Caller,
  callerLocation: WorktreeLocation | undefined,
  effect: Operation['effect'],
  namedLane: string | undefined,
): Identity {
  const sql = 'SELECT lane, worktree FROM connection_lanes WHERE connection=?';
  const connectionLanes = db.all<{ lane: string; worktree: string | null }>(sql, caller.connection ?? null);
  const lane = resolveLaneName(
    db,
    namedLane ?? inferLane(db, caller, callerLocation, effect, connectionLanes),
  );
  rejectReservedLaneName(lane);
  // A token names its lanes as they were called when it was made.
  if (caller.member)
    requireLaneAccess(
      { ...caller.member, lanes: caller.member.lanes?.map((name) => resolveLaneName(db, name)) },
      lane,
    );
  const connectionLane = connectionLanes.find((row) => row.lane === lane);
  return {
    lane,
    isNewToConnection: !connectionLane && (effect === 'write' || namedLane !== undefined),
    worktree: connectionLane?.worktree ?? (callerLocation ? undefined : findLane(db, lane)?.worktree),
  };
}

/** The lane of a call that names none: the only one that its connection can be, else its default lane. */
function inferLane(
  db: Transaction,
  caller: Caller,
  location: WorktreeLocation | undefined,
  effect: Operation['effect'],
  connectionLanes: { lane: string }[],
): string {
  const candidates = new Set(connectionLanes.map(({ lane }) => lane));
  // A command in an agent's shell has no connection. The agent's hooks have recorded its conversation's lane.
  if (caller.conversation && !caller.connection)
    for (const lane of db.column<string>('SELECT lane FROM conversations WHERE name=?', caller.conversation))
      candidates.add(lane);
  // Without a session, any call may be the first of another agent.
  if (caller.isSessionless) candidates.add(resolveLaneName(db, getDefaultLane(db, caller, location)));
  if (candidates.size > 1 && effect === 'write') {
    const cause = caller.isSessionless
      ? 'This connection has no session, and can be any of several lanes'
      : 'This connection has acted as several lanes';
    const lanes = formatList([...candidates], 8);
    throw new DeskError('invalid', `${cause} (${lanes}). Add lane=YOURS and call again.`);
  }
  // With several candidates, a read must not see what only one of them may.
  const [onlyLane] = candidates.size === 1 ? candidates : [];
  return onlyLane ?? getDefaultLane(db, caller, location);
}

function getDefaultLane(db: Transaction, caller: Caller, location: WorktreeLocation | undefined): string {
  const configured = normalizeLaneName(caller.defaultLane ?? '') || caller.member?.lanes?.[0];
  if (configured) return configured;
  const product =
    caller.product === CHAT_PRODUCT ? 'copilot' : normalizeLaneName(caller.product ?? '') || 'agent';
  // Two teammates who run the same product must not become one lane.
  const nameParts = [product, caller.member?.name, location?.isLinked && basename(location.worktree)].filter(
    Boolean,
  );
  const name = normalizeLaneName(nameParts.join('-'));
  // Gemini in a worktree named `cli` must not join `gemini`, the lane that "Gemini CLI" stands for.
  return nameParts.length > 1 && findProductLane(db, name) ? `${name}-2` : name;
}

export function recordConnection({ db, caller, lane, now }: TransactionContext): void {
  if (!caller.connection) return;
  db.writeLater('DELETE FROM connection_lanes WHERE since<?', now - CONNECTION_TTL_MS);
  db.writeLater('INSERT OR IGNORE INTO connection_lanes VALUES(?,?,NULL,?)', caller.connection, lane, now);
}

/** Any write joins its lane, and brings the lane's agent, worktree and branch up to date. */
export function enterLane(call: TransactionContext): void {
  const { db, caller, location, now } = call;
  const lane = findLane(db, call.lane);
  const laneState = {
    product: caller.product ?? lane?.product ?? null,
    conversation: caller.conversation ?? lane?.conversation ?? null,
    worktree: location.worktree,
    branch: location.branch ?? null,
    thresholds: caller.thresholds ? JSON.stringify(caller.thresholds) : null,
  };
  if (!lane) {
    db.insert('lanes', {
      id: getNextRowId(db, 'lanes'),
      name: call.lane,
      joined_at: now,
      last_seen: now,
      ...laneState,
    });
    logEvent(call, 'lane.joined', call.lane);
    return;
  }
  const stored: Record<string, unknown> = { ...lane };
  if (Object.entries(laneState).every(([column, value]) => stored[column] === value)) return;
  const isNewConversation = laneState.conversation !== lane.conversation;
  db.update(
    'lanes',
    lane.id,
    isNewConversation ? { ...laneState, observed_tokens: 0, observed_chars: 0 } : laneState,
  );
  db.afterSync(() => call.signals.emit('presence', call.lane));
}

/** For a lane that joins or does something. One that only waits or reads stays closed. */
export function reopenLane(call: TransactionContext): void {
  const closedLaneId = call.db.number("SELECT id FROM lanes WHERE name=? AND status='closed'", call.lane);
  if (!closedLaneId) return;
  call.db.update('lanes', closedLaneId, { status: 'open' });
  deleteNews(call.db, call.lane, ['answer'], call.lane);
  logEvent(call, 'lane.joined', call.lane);
}

const BYTES_PER_TOKEN = 4;

/** Updates the lane's `last_seen`, and adds the size of `text` to its context estimate. */
export function recordLaneActivity({ db, lane, now, signals }: TransactionContext, text: string): void {
  const lastSeen = db.number('SELECT last_seen FROM lanes WHERE name=?', lane);
  if (lastSeen === 0) return;
  db.writeLater(
    'UPDATE lanes SET last_seen=?, observed_chars=observed_chars+?, observed_tokens=observed_tokens+? WHERE name=?',
    now,
    text.length,
    Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN),
    lane,
  );
  if (now - lastSeen > SILENT_AFTER_MS) db.afterSync(() => signals.emit('presence', lane));
}
