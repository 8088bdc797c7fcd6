import { type PageProps, startPage } from '../shared/page.tsx';
import { DefinitionPage } from './definition.tsx';
import { EditorPage } from './editor/editor.tsx';
import type { WorkflowAction, WorkflowModel } from './model.ts';
import { RunPage } from './run.tsx';
import { SchedulePage } from './schedule.tsx';
import './graph/graph.css';
import './workflow.css';

function WorkflowPage({ model, intent, dispatch }: PageProps<WorkflowModel, WorkflowAction>) {
  switch (model.type) {
    case 'run':
      return <RunPage run={model.run} summaries={model.summaries} dispatch={dispatch} />;
    case 'workflow':
      return (
        <DefinitionPage
          workflow={model.workflow}
          isToRun={intent?.name === 'run'}
          lanes={model.lanes}
          dispatch={dispatch}
        />
      );
    case 'schedule':
      return <SchedulePage schedule={model.schedule} dispatch={dispatch} />;
    case 'draft':
      return (
        <EditorPage draft={model.draft} problems={model.problems} lanes={model.lanes} dispatch={dispatch} />
      );
  }
}

startPage(WorkflowPage);
