import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { WorktreeLocation } from '../../workspace/checkout.ts';
import type { PrepareContext } from '../kernel/operation.ts';

export async function requireWorktree(desk: PrepareContext, directory: string): Promise<WorktreeLocation> {
  const [path] = await desk.checkout.resolve(desk.location, [directory]);
  const location = path && (await desk.checkout.place(path.worktree));
  if (!location)
    throw new DeskError('invalid', `${truncateToLine(directory, 200)} is not a worktree of this repository.`);
  return location;
}
