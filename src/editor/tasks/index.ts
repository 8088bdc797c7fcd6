import type { TaskAction, TaskModel } from '../../webview/task/model.ts';
import { runCommand } from '../shell/commands.ts';
import type { Target } from '../shell/desk.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { PagePanel } from '../shell/pages.ts';
import { askText, showMessage } from '../shell/prompts.ts';
import { resolveCommandDesk, openItem } from '../shell/targets.ts';
import { DeskTree } from '../shell/tree.ts';
import { loadTaskGroups } from './tree-items.ts';

async function handleTaskAction(shell: Shell, action: TaskAction, { desk, id }: Target): Promise<unknown> {
  switch (action.type) {
    case 'close':
    case 'reopen':
      return desk.client.call('update', { id, status: action.type });
    case 'override':
      return desk.client.call('task_override', { id, reason: action.reason });
    case 'addRecord':
      return runCommand('addRecord', { desk, id });
    case 'open':
      return openItem(shell, { desk, id: action.id });
    case 'recheck':
      // Every action reloads the page.
      return undefined;
  }
}

/** The Tasks view, and the page with a task's close check. */
export const registerTasks: Feature = (shell) => {
  new DeskTree(shell, 'tasks', loadTaskGroups);
  const page = new PagePanel<TaskModel, TaskAction>(shell, {
    name: 'task',
    title: ({ id, goal }) => `${id} ${goal}`,
    load: ({ desk, id }) => desk.client.get('tasks', id),
    handleAction: (action, target) => handleTaskAction(shell, action, target),
  });
  shell.openers.set('T', (target) => page.show(target));

  return {
    async newTask(argument?: Target) {
      const desk = await resolveCommandDesk(shell, 'New Task', argument);
      const text = await askText({ title: 'New Task', prompt: 'What is the goal?' });
      await desk.client.call('record', { kind: 'task', text });
    },

    async closeTask(target: Target) {
      const { obstacles } = await target.desk.client.get('tasks', target.id);
      if (obstacles.length > 0) return page.show(target, 'close');
      await handleTaskAction(shell, { type: 'close' }, target);
      showMessage(`${target.id} is closed, and filed under History.`);
    },

    reopenTask: (target: Target) => handleTaskAction(shell, { type: 'reopen' }, target),
  };
};
