import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Git and files in a worktree that exists. */
export function openRepository(root, env = process.env) {
  const repository = {
    root,
    path: (file) => join(root, file),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: root,
        env,
        encoding: 'utf8',
      }).trim(),
    write(contents) {
      for (const [file, content] of Object.entries(contents)) {
        mkdirSync(dirname(join(root, file)), { recursive: true });
        writeFileSync(join(root, file), content);
      }
    },
    commit(message) {
      repository.git('add', '--all');
      repository.git('commit', '--quiet', '--allow-empty', '--message', message);
    },
  };
  return repository;
}

/** A git repository whose first commit holds `files`, a map from path to content. */
export function createRepository(root, files = {}, env = process.env) {
  const repository = openRepository(root, env);
  mkdirSync(root, { recursive: true });
  repository.git('init', '--quiet', '--initial-branch', 'main');
  repository.write(files);
  repository.commit('Start');
  return repository;
}
