import { join } from 'node:path';
import { createScratchDirectory } from './desk.ts';
import { createRepository, openRepository } from './repository.ts';

const createOrigin = () => createRepository(join(createScratchDirectory(), 'origin'), { 'a.txt': 'one\n' });

/** A bare clone at `bare` with a worktree of the branch main at `worktree`, both relative to a new directory. */
function createBareLayout(bare, worktree, files = {}) {
  const project = openRepository(createScratchDirectory());
  project.git('clone', '--quiet', '--bare', createOrigin().root, bare);
  project.write(files);
  project.git(`--git-dir=${bare}`, 'worktree', 'add', '--quiet', project.path(worktree), 'main');
  return { project, main: openRepository(project.path(worktree)) };
}

/** Each returns a worktree of the branch main that holds a.txt, and the other directories that lead to its repository. */
export const LAYOUTS = {
  'an ordinary repository': () => ({ main: createOrigin() }),
  'a bare clone that contains its worktrees': () => {
    const { project, main } = createBareLayout('shop.git', 'shop.git/main');
    return { main, entryPoints: [project.path('shop.git')] };
  },
  'a bare clone behind a .git file': () => {
    const { project, main } = createBareLayout('.bare', 'main', { '.git': 'gitdir: ./.bare\n' });
    return { main, entryPoints: [project.root, project.path('.bare')] };
  },
  'a bare clone named .git': () => {
    const { project, main } = createBareLayout('.git', 'main');
    return { main, entryPoints: [project.root] };
  },
  'a separate git directory': () => {
    const parent = openRepository(createScratchDirectory());
    parent.git('clone', '--quiet', '--separate-git-dir=storage', createOrigin().root, 'main');
    return { main: openRepository(parent.path('main')) };
  },
  'a submodule': () => {
    const outer = createOrigin();
    outer.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', createOrigin().root, 'lib');
    return { main: openRepository(outer.path('lib')) };
  },
};
