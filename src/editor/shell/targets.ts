import { DeskError } from '../../client/index.ts';
import { getErrorMessage } from '../../common/errors.ts';
import { formatCount } from '../../common/text.ts';
import { setScopeDesk } from './desk-scope.ts';
import { Desk, type Target } from './desk.ts';
import type { Shell } from './feature.ts';
import type { MenuTag } from './menu-tags.ts';
import type { TreeNode } from './tree-row.ts';

/** A view's title bar passes its focused row, or nothing, and the Explorer passes a URI. */
export async function resolveCommandDesk(
  { desks }: Shell,
  title: string,
  argument?: Partial<Target>,
): Promise<Desk> {
  const desk = argument?.desk instanceof Desk ? argument.desk : await desks.pick(title);
  setScopeDesk(desk);
  return desk;
}

/** For a command that needs something on the desk, and so need not ask about folders whose desks are unused. */
export function resolveUsedDesk(shell: Shell, title: string, argument?: Partial<Target>): Promise<Desk> {
  const [only, another] = shell.desks.inUse;
  return resolveCommandDesk(shell, title, only && !another ? { desk: only } : argument);
}

/** A menu command's rows: the clicked one, or those of a selection around it that have one of `tags`. */
export function filterSelection(tags: MenuTag[], clicked: Target, selection?: TreeNode[]): Target[] {
  if (!selection?.some((node) => node === clicked)) return [clicked];
  return selection.filter(({ row }) => tags.some((tag) => row.tags?.includes(tag)));
}

/** Runs `callback` on every target, even if some fail, then throws for the failures. */
export async function forEachTarget(
  targets: Target[],
  callback: (target: Target) => Promise<unknown>,
): Promise<void> {
  const results = await Promise.allSettled(targets.map(callback));
  const [firstError, ...otherErrors] = results.flatMap((result): unknown[] =>
    result.status === 'rejected' ? [result.reason] : [],
  );
  if (firstError === undefined) return;
  if (otherErrors.length === 0) throw firstError;
  throw new DeskError(
    'conflict',
    `${getErrorMessage(firstError)} ${formatCount(otherErrors.length, 'other')} failed too.`,
  );
}

/** Shows any item in the way that suits it. */
export async function openItem({ openers }: Shell, target: Target): Promise<void> {
  const opener = openers.get(target.id.charAt(0));
  if (!opener) throw new DeskError('invalid', `${target.id} has nothing to open.`);
  await opener(target);
}
