import { listAllItems } from '../../client/pagination.ts';
import type { RecordAction, RecordModel } from '../../webview/record/model.ts';
import { runCommand } from '../shell/commands.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { PagePanel } from '../shell/pages.ts';
import { openItem } from '../shell/targets.ts';

/** In place of a task's id: the form for a record that belongs to none. */
export const NO_TASK = 'no task';

/** The page shows a record by its id, or a form for a new one by its task's. */
async function loadRecordModel({ desk, id }: Target): Promise<RecordModel> {
  const { client } = desk;
  if (!id.startsWith('R-')) {
    const [lanes, tasks] = await Promise.all([
      desk.listLaneNames(),
      listAllItems(client, 'tasks', { status: 'open' }),
    ]);
    return {
      task: tasks.find((task) => task.id === id) ?? null,
      lanes,
    };
  }
  const [record, { newer, rivals }] = await Promise.all([
    client.call('record_text', { id }),
    client.get('records', id),
  ]);
  return {
    record,
    newer,
    rivals: await Promise.all(rivals.map((rival) => client.call('record_text', { id: rival }))),
  };
}

export function createRecordPage(shell: Shell): PagePanel<RecordModel, RecordAction> {
  async function handleAction(action: RecordAction, { desk, id }: Target): Promise<unknown> {
    const { client } = desk;
    const showSaved = (saved: { id: string }) => page.show({ desk, id: saved.id });
    switch (action.type) {
      case 'add': {
        const { type: _, ...draft } = action;
        return showSaved(await client.call('record', { ...draft, task: id === NO_TASK ? undefined : id }));
      }
      case 'correct':
        return showSaved(
          await client.call('record_correct', { id, text: action.text, outcome: action.outcome }),
        );
      case 'settle':
        return showSaved(
          await client.call('decision_settle', { id: action.id, text: action.text, task: action.task }),
        );
      case 'answer':
        return client.call('update', { id, status: 'resolved', note: action.text });
      case 'resolve':
        return client.call('update', { id, status: 'resolved' });
      case 'retract':
        return runCommand('retractRecord', { desk, id });
      case 'openText':
        return runCommand('openRecordText', { desk, id: action.id });
      case 'open':
        return openItem(shell, { desk, id: action.id });
    }
  }
  const page = new PagePanel<RecordModel, RecordAction>(shell, {
    name: 'record',
    title: (model) =>
      'record' in model ? `${model.record.id} ${model.record.key ?? model.record.title}` : 'New record',
    load: loadRecordModel,
    keepsDrafts: true,
    handleAction,
  });
  return page;
}
