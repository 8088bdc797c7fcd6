import { formatList, formatCount } from '../../common/text.ts';
import type { RunDetail, StepRow, WorkflowNode } from '../../core/api.ts';
import { Button, Icon, Notice } from '../shared/controls.tsx';
import { joinLabels, HANDOFF_APPEARANCES, formatActorName, removeBidiOverrides } from '../shared/labels.ts';
import { Markdown } from '../shared/markdown.tsx';
import { useDraft } from '../shared/page.tsx';
import { GATE_APPEARANCE, getRunAppearance, STEP_APPEARANCES } from './appearance.ts';
import { CommandButton, Heading, ItemLink, Section } from './controls.tsx';
import { DecisionForm } from './decision-form.tsx';
import { FactList, NodeFacts } from './facts.tsx';
import { GraphCanvas, type NodeMark } from './graph/canvas.tsx';
import type { DispatchWorkflowAction } from './model.ts';

const MAX_LISTED = 12;

function getNodeMark(node: WorkflowNode, step: StepRow | undefined): NodeMark {
  if (!step || step.status === 'waiting') return { state: 'waiting' };
  const { status, handoff, outcome, handoffs } = step;
  if (node.type === 'gate' && status === 'running') return { state: 'asking', icon: GATE_APPEARANCE.icon };
  const isQueued = status === 'running' && handoff?.status === 'accepted';
  const state = status === 'running' ? 'working' : (outcome ?? status);
  const captionParts = [
    handoff?.to,
    isQueued ? 'queued' : state,
    handoffs.length > 1 && `try ${handoffs.length}`,
  ];
  const icon = (isQueued ? HANDOFF_APPEARANCES.accepted : STEP_APPEARANCES[status]).icon;
  return {
    state: status,
    icon: isQueued ? [icon[0], 'charts.blue'] : icon,
    caption: joinLabels(...captionParts),
  };
}

function HandoffLinks({
  dispatch,
  label,
  ids,
}: {
  dispatch: DispatchWorkflowAction;
  label: string;
  ids: string[];
}) {
  if (ids.length === 0) return null;
  return (
    <div class="link-row">
      <span class="muted">{label}</span>
      {ids.slice(0, MAX_LISTED).map((id) => (
        <ItemLink key={id} dispatch={dispatch} id={id} />
      ))}
      {ids.length > MAX_LISTED && <span class="muted">and {ids.length - MAX_LISTED} more</span>}
    </div>
  );
}

interface RunProps {
  run: RunDetail;
  /** Of the returns that its open gates are about, by handoff. */
  summaries: Record<string, string>;
  dispatch: DispatchWorkflowAction;
}

/** One run, node by node. */
export function RunPage({ run, summaries, dispatch }: RunProps) {
  const [selected, setSelected] = useDraft<string>('selected');
  const graph = run.definition ?? { nodes: [], edges: [] };
  const steps = new Map(run.steps.map((step) => [step.node, step]));
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const taken = new Map(graph.edges.map((edge, index) => [edge, run.taken[index] ?? null]));
  const node = nodes.get(selected ?? '');
  const listNodesByHandoffStatus = (status: string) =>
    run.steps.flatMap((step) =>
      step.status === 'running' && step.handoff?.status === status ? [step.node] : [],
    );
  const listStepActions = (id: string) => steps.get(id)?.allowedActions ?? [];
  const canDecide = run.allowedActions.includes('accept');

  const selectNode = (id: string | undefined) => {
    setSelected(id);
    const handoff = steps.get(id ?? '')?.handoff;
    if (handoff) void dispatch({ type: 'open', id: handoff.id });
  };
  const renderStepList = (title: string, ids: string[], limit: number) =>
    ids.length > 0 && (
      <Section title={`${title} (${ids.length})`}>
        {ids.slice(0, limit).map((id) => {
          const [graphNode, handoff] = [nodes.get(id), steps.get(id)?.handoff];
          return (
            <div key={id} class="link-row">
              <Button variant="link" onClick={() => setSelected(id)}>
                {id}
              </Button>
              <span class="muted grow">{graphNode && getNodeMark(graphNode, steps.get(id)).caption}</span>
              {handoff && listStepActions(id).includes('start') && (
                <Button icon="play" onClick={() => dispatch({ type: 'start', id: handoff.id })}>
                  Start Agent
                </Button>
              )}
              {listStepActions(id).includes('retry') && (
                <Button icon="refresh" onClick={() => dispatch({ type: 'retry', node: id })}>
                  Retry
                </Button>
              )}
            </div>
          );
        })}
        {ids.length > limit && <span class="muted">and {ids.length - limit} more</span>}
      </Section>
    );

  const progress = (
    <>
      <progress value={run.settledCount} max={run.nodeCount} aria-label="Progress" />
      <span class="muted">
        {run.settledCount} of {formatCount(run.nodeCount, 'node')}
      </span>
    </>
  );
  return (
    <main class="board">
      <Heading id={run.id} name={run.name} appearance={getRunAppearance(run)} facts={progress}>
        {run.allowedActions.includes('cancel') && !canDecide && (
          <CommandButton dispatch={dispatch} name="cancelRun" icon="debug-stop">
            Cancel Run
          </CommandButton>
        )}
      </Heading>
      <GraphCanvas
        graph={graph}
        selected={selected}
        focus={run.gates[0] ?? run.failed[0] ?? run.running[0]}
        onSelect={selectNode}
        mark={(graphNode) => getNodeMark(graphNode, steps.get(graphNode.id))}
        isTaken={(edge) => taken.get(edge) ?? null}
      />
      <aside>
        {canDecide ? (
          <DecisionForm dispatch={dispatch} revision={run.revision}>
            <b>{run.reason ?? `${run.starter} asks to start this run.`}</b>
          </DecisionForm>
        ) : (
          run.reason && (
            <Notice kind={run.status === 'failed' ? 'error' : 'info'}>
              {removeBidiOverrides(run.reason)}
            </Notice>
          )
        )}
        {run.gates.map((id) => {
          const gate = nodes.get(id);
          return (
            <DecisionForm
              key={id}
              dispatch={dispatch}
              revision={run.revision}
              node={id}
              canSendBack={listStepActions(id).includes('send_back')}
            >
              <span class="link-row muted">
                <Icon name="person" /> {id}
              </span>
              <b dir="auto">{gate?.type === 'gate' && removeBidiOverrides(gate.question)}</b>
              {steps.get(id)?.about.map(
                (handoff) =>
                  summaries[handoff] && (
                    <blockquote key={handoff} tabIndex={0}>
                      <Markdown text={summaries[handoff]} />
                    </blockquote>
                  ),
              )}
              <HandoffLinks dispatch={dispatch} label="In full" ids={steps.get(id)?.about ?? []} />
            </DecisionForm>
          );
        })}
        {run.steps
          .filter(
            ({ outcome, allowedActions }) => outcome === 'rejected' && allowedActions.includes('send_back'),
          )
          .map(({ node: gate, note, returnable }) => (
            <Section key={gate} title={`You rejected ${gate}`}>
              <FactList facts={[['Reason', note]]} />
              <div class="buttons">
                <Button
                  variant="primary"
                  icon="reply"
                  onClick={() => dispatch({ type: 'sendBack', revision: run.revision, node: gate })}
                >
                  Send {formatList(returnable, 3)} Back with This Reason
                </Button>
              </div>
            </Section>
          ))}
        {renderStepList('Failed', run.failed, Infinity)}
        {node && (
          <Section title={node.id}>
            <HandoffLinks
              dispatch={dispatch}
              label="Handoffs"
              ids={steps.get(node.id)?.handoffs.toReversed() ?? []}
            />
            <FactList
              facts={[
                ['Outcome', steps.get(node.id)?.outcome],
                ['Note', steps.get(node.id)?.note],
              ]}
            />
            <NodeFacts node={node} />
          </Section>
        )}
        {renderStepList('In progress', listNodesByHandoffStatus('active'), MAX_LISTED)}
        {renderStepList('Queued', listNodesByHandoffStatus('accepted'), MAX_LISTED)}
        <Section title="About this run">
          <div class="link-row">
            <ItemLink dispatch={dispatch} id={run.workflow} />
            <span class="muted">
              started by {run.event?.type ?? run.schedule ?? formatActorName(run.starter)}
            </span>
            {run.event?.subject && <ItemLink dispatch={dispatch} id={run.event.subject} />}
          </div>
          <FactList facts={[["The event's text", run.event?.text], ...Object.entries(run.inputs)]} />
        </Section>
      </aside>
    </main>
  );
}
