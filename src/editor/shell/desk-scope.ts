// The desk that the running command acts on, so that every picker, dialog and message can name it.
import { AsyncLocalStorage } from 'node:async_hooks';
import { Desk } from './desk.ts';

const storage = new AsyncLocalStorage<{ desk: Desk | undefined }>();

/** The desk of a command's argument or a picker's choice: a desk, or anything with a `desk` property. */
function findDesk(value: unknown): Desk | undefined {
  if (value instanceof Desk) return value;
  return value instanceof Object && 'desk' in value && value.desk instanceof Desk ? value.desk : undefined;
}

/** Runs `work` in a new scope, whose desk is that of `argument`, if it has one. */
export function runInDeskScope<Result>(argument: unknown, work: () => Result): Result {
  return storage.run({ desk: findDesk(argument) }, work);
}

/** For a command that finds out its desk later. It ignores a `value` that has none. */
export function setScopeDesk(value: unknown): void {
  const scope = storage.getStore();
  if (scope) scope.desk = findDesk(value) ?? scope.desk;
}

/** Puts the workspace folder's name before `text`, when the window has several desks. */
export function prefixDeskName(text: string, desk = storage.getStore()?.desk): string {
  return desk?.qualifier ? `${desk.qualifier}: ${text}` : text;
}
