import { dirname, join } from 'node:path';
import { createBrief } from './desk.ts';
import { openRepository } from './repository.ts';

export const createNumberedLines = (count) =>
  Array.from({ length: count }, (_, index) => `this is line ${index + 1}\n`).join('');

/** A linked worktree on a new branch, beside the repository. */
export function addWorktree(repository, name) {
  const root = join(dirname(repository.root), name);
  repository.git('worktree', 'add', '--quiet', '-b', name, root);
  return openRepository(root);
}

/** A lane takes a handoff (a new one, unless `id` is given), does `work` and returns. Returns the captured changes. */
export async function completeHandoff(
  desk,
  work,
  { id = '', cwd = desk.root, name = 'coder', ...returned } = {},
) {
  id ||= (await desk.person.call('handoff_send', createBrief(name))).items[0].id;
  const lane = desk.lane(name, { cwd });
  await lane('handoff_take', { id });
  await work();
  await lane('handoff_return', { id, status: 'done', summary: 'Done.', ...returned });
  const [latest] = (await desk.person.list('changes', { subject: id })).items;
  return { id, lane, changes: await desk.person.get('changes', latest.id) };
}
