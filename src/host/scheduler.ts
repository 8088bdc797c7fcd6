import { getErrorMessage } from '../common/errors.ts';
import type { Desk } from '../core/desk.ts';
import { runDueTimers } from '../core/timers.ts';
import type { DeskEvent } from '../protocol/events.ts';

/**
 * Node's timers count elapsed time, which stands still in sleep and ignores a clock that is set. So a long wait
 * is split into intervals, after each of which only the clock is read.
 */
const MAX_TIMER_INTERVAL_MS = 30_000;
const RETRY_DELAY_MS = 30_000;

/**
 * Fires a desk's schedules and timeouts, with one timer for the next of them and none when there is none.
 * Whoever leads a desk calls this. Returns the function that stops it.
 */
export function startScheduler(desk: Desk, warn: (message: string) => void): () => Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  let nextDueAt = Infinity;
  let isStopped = false;
  let pendingRun = Promise.resolve();

  const armTimer = (time: number) => {
    clearTimeout(timer);
    nextDueAt = Math.min(nextDueAt, time);
    if (isStopped || nextDueAt === Infinity) return;
    const armedAt = Date.now();
    // The clock may have gone back, which moves what is due.
    const onTimer = () =>
      Date.now() >= nextDueAt || Date.now() < armedAt ? runDueTasks() : armTimer(nextDueAt);
    timer = setTimeout(onTimer, Math.max(0, Math.min(nextDueAt - armedAt, MAX_TIMER_INTERVAL_MS))).unref();
  };
  const runDueTasks = () => {
    nextDueAt = Infinity;
    pendingRun = pendingRun
      .then(async () => (isStopped ? Infinity : desk.runAsDesk('timer', () => runDueTimers)))
      .catch((error) => {
        warn(`Schedules and timeouts will be tried again: ${getErrorMessage(error)}`);
        return Date.now() + RETRY_DELAY_MS;
      })
      .then(armTimer);
  };
  const onDue = (time: number) => time < nextDueAt && armTimer(time);
  const onEvent = ({ type }: DeskEvent) =>
    (type === 'desk.trusted' || Date.now() >= nextDueAt) && runDueTasks();

  desk.signals.on('due', onDue).on('event', onEvent);
  runDueTasks();
  return () => {
    isStopped = true;
    clearTimeout(timer);
    desk.signals.off('due', onDue).off('event', onEvent);
    return pendingRun;
  };
}
