import type { DetailOf } from '../../core/api.ts';

export type TaskModel = DetailOf<'tasks'>;

export type TaskAction =
  | { type: 'close' | 'reopen' | 'recheck' | 'addRecord' }
  | { type: 'override'; reason: string }
  | { type: 'open'; id: string };
