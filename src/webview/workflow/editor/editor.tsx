import { useLayoutEffect, useState } from 'preact/hooks';
import type { Definition, NodeType, Problem } from '../../../core/api.ts';
import { Button, Notice } from '../../shared/controls.tsx';
import { useDraft } from '../../shared/page.tsx';
import { NODE_APPEARANCES } from '../appearance.ts';
import { CommandButton, Heading, Suggestions, ToolButton } from '../controls.tsx';
import { GraphCanvas } from '../graph/canvas.tsx';
import type { DispatchWorkflowAction, WorkflowDraft } from '../model.ts';
import { addNode, connectNodes, createNode, removeNode } from './edits.ts';
import { type EditHistory, recordEdit, redoEdit, restoreHistory, undoEdit } from './history.ts';
import { NodeForm } from './node-form.tsx';
import { OutlineForm } from './outline-form.tsx';

const NODE_TYPES: NodeType[] = ['task', 'gate', 'condition', 'parallel'];
const MAX_SHOWN_PROBLEMS = 5;

interface EditorProps {
  draft: WorkflowDraft;
  problems: Problem[];
  lanes: string[];
  dispatch: DispatchWorkflowAction;
}

export function EditorPage({ draft, problems, lanes, dispatch }: EditorProps) {
  const [savedHistory, saveHistory] = useDraft<EditHistory>('history');
  const [history, showHistory] = useState(() => restoreHistory(savedHistory, draft.definition));
  const [selected, setSelected] = useDraft<string>('selected');
  const definition = history.present;
  const node = definition.nodes.find(({ id }) => id === selected);

  const applyHistory = (next: EditHistory) => {
    if (next === history) return;
    saveHistory(next);
    showHistory(next);
    void dispatch({ type: 'change', definition: next.present });
  };
  const change = (next: Definition, field?: string) => applyHistory(recordEdit(history, next, field));
  const appendNode = (type: NodeType) => {
    const added = createNode(definition, type);
    change(addNode(definition, added, (node ?? definition.nodes.at(-1))?.id));
    setSelected(added.id);
  };
  const removeSelected = () => node && change(removeNode(definition, node.id));
  const saveWorkflow = async () => (await dispatch({ type: 'save', definition })) && saveHistory(undefined);

  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const isTyping = event.target instanceof Element && event.target.matches('input, textarea, select');
      const key = `${event.ctrlKey || event.metaKey ? 'ctrl+' : ''}${event.shiftKey ? 'shift+' : ''}${event.key.toLowerCase()}`;
      const handler = new Map<string, () => unknown>([
        ['ctrl+z', () => applyHistory(undoEdit(history))],
        ['ctrl+y', () => applyHistory(redoEdit(history))],
        ['ctrl+shift+z', () => applyHistory(redoEdit(history))],
        ['ctrl+s', saveWorkflow],
        ...(isTyping
          ? []
          : ([
              ['delete', removeSelected],
              ['backspace', removeSelected],
              ['escape', () => setSelected(undefined)],
            ] as const)),
      ]).get(key);
      if (!handler) return;
      // The editor would otherwise act on the key as well.
      event.preventDefault();
      event.stopPropagation();
      handler();
    };
    document.addEventListener('keydown', onKeyDown, true);
    return () => document.removeEventListener('keydown', onKeyDown, true);
  });

  const invalidNodes = new Set(problems.map((problem) => problem.node));
  return (
    <main class="board">
      <Heading id={draft.replaces?.id} name={definition.name} appearance={{ label: 'Draft', icon: ['edit'] }}>
        <Button variant="primary" icon="check" onClick={saveWorkflow}>
          Save and Approve
        </Button>
        <CommandButton dispatch={dispatch} name="saveWorkflowFile" icon="save-as">
          Save to File…
        </CommandButton>
        <CommandButton dispatch={dispatch} name="discardDraft" icon="discard">
          Discard
        </CommandButton>
      </Heading>
      <div class="buttons tools" role="toolbar" aria-label="Edit">
        <span class="muted">Add</span>
        {NODE_TYPES.map((type) => (
          <Button key={type} icon={NODE_APPEARANCES[type].icon} onClick={() => appendNode(type)}>
            {NODE_APPEARANCES[type].label}
          </Button>
        ))}
        <ToolButton
          icon="discard"
          label="Undo"
          disabled={history.past.length === 0}
          onClick={() => applyHistory(undoEdit(history))}
        />
        <ToolButton
          icon="redo"
          label="Redo"
          disabled={history.future.length === 0}
          onClick={() => applyHistory(redoEdit(history))}
        />
        <ToolButton icon="trash" label="Delete Node" disabled={!node} onClick={removeSelected} />
        <ToolButton
          icon="settings-gear"
          label="Name, Inputs and Triggers"
          disabled={!node}
          onClick={() => setSelected(undefined)}
        />
      </div>
      <GraphCanvas
        graph={definition}
        selected={node?.id}
        onSelect={setSelected}
        onConnect={(from, to) => change(connectNodes(definition, from, to))}
        mark={({ id }) =>
          invalidNodes.has(id) ? { state: 'faulty', icon: ['warning', 'editorWarning.foreground'] } : {}
        }
      />
      <aside>
        {node ? (
          <NodeForm
            key={definition.nodes.indexOf(node)}
            definition={definition}
            node={node}
            change={change}
            onRename={setSelected}
          />
        ) : (
          <OutlineForm definition={definition} change={change} />
        )}
        <Suggestions
          id="lanes"
          values={[...lanes, ...Object.keys(definition.inputs ?? {}).map((name) => `{{inputs.${name}}}`)]}
        />
      </aside>
      {problems.length > 0 && (
        <footer>
          <Notice kind="warning">
            {problems.slice(0, MAX_SHOWN_PROBLEMS).map(({ node: id, message }) => (
              <div key={message}>
                {id ? (
                  <Button variant="link" onClick={() => setSelected(id)}>
                    {message}
                  </Button>
                ) : (
                  message
                )}
              </div>
            ))}
            {problems.length > MAX_SHOWN_PROBLEMS && `And ${problems.length - MAX_SHOWN_PROBLEMS} more.`}
          </Notice>
        </footer>
      )}
    </main>
  );
}
