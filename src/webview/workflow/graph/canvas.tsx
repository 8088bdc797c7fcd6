import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Definition, Edge, WorkflowNode } from '../../../core/api.ts';
import { Icon, toCssColor } from '../../shared/controls.tsx';
import { type IconName, removeBidiOverrides } from '../../shared/labels.ts';
import { useDraft } from '../../shared/page.tsx';
import { NODE_APPEARANCES } from '../appearance.ts';
import { ToolButton } from '../controls.tsx';
import { GraphEdges } from './edges.tsx';
import { countColumns, layOutGraph, NODE_SIZE, type Point } from './layout.ts';

const ZOOM_LEVELS = [1.25, 1, 0.85, 0.7, 0.55, 0.45, 0.38, 0.32, 0.28, 0.25];

/** What a page says about a node, beyond its definition. */
export interface NodeMark {
  state?: string;
  icon?: IconName;
  caption?: string;
}

interface CanvasProps {
  graph: Pick<Definition, 'nodes' | 'edges'>;
  selected: string | undefined;
  /** What to scroll to while nothing is selected. */
  focus?: string;
  onSelect: (id: string | undefined) => void;
  mark?: (node: WorkflowNode) => NodeMark;
  isTaken?: (edge: Edge) => boolean | null;
  /** With this, each node has a handle to drag an edge from. */
  onConnect?: (from: string, to: string) => void;
}

function getNodeCaption(node: WorkflowNode): string {
  if (node.type === 'task') return node.to;
  if (node.type === 'gate') return node.question;
  return node.type === 'condition' ? node.expression : 'parallel';
}

export function GraphCanvas({ graph, selected, focus, onSelect, mark, isTaken, onConnect }: CanvasProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [zoom = 1, setZoom] = useDraft<number>('zoom');
  const [hovered, setHovered] = useState<string>();
  const [drag, setDrag] = useState<{ from: string; to: Point }>();
  const ids = graph.nodes.map(({ id }) => id);
  const computeScaledLayout = (scale: number) =>
    layOutGraph(ids, graph.edges, countColumns(size.width / scale));
  const layoutKey = JSON.stringify([ids, graph.edges, countColumns(size.width / zoom)]);
  const layout = useMemo(() => computeScaledLayout(zoom), [layoutKey]);
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));

  useLayoutEffect(() => {
    const element = scroller.current;
    const updateSize = () => element && setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(updateSize);
    if (element) observer.observe(element);
    updateSize();
    return () => observer.disconnect();
  }, []);
  // Not on each change of `focus`, which would scroll the graph while the user reads it.
  useLayoutEffect(() => {
    const nodeElement = scroller.current?.querySelector(
      `[data-node="${CSS.escape(selected ?? focus ?? '')}"]`,
    );
    if (selected ?? scroller.current?.scrollTop === 0)
      nodeElement?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [selected, zoom, size.width]);

  const zoomBy = (steps: number) => setZoom(ZOOM_LEVELS[ZOOM_LEVELS.indexOf(zoom) - steps] ?? zoom);
  const zoomToFit = () =>
    setZoom(
      ZOOM_LEVELS.find((scale) => scale <= 1 && computeScaledLayout(scale).height * scale <= size.height) ??
        ZOOM_LEVELS.at(-1),
    );
  const toCanvasPoint = ({ clientX, clientY }: PointerEvent): Point => {
    const box = scroller.current?.querySelector('.sheet')?.getBoundingClientRect();
    return { x: (clientX - (box?.x ?? 0)) / zoom, y: (clientY - (box?.y ?? 0)) / zoom };
  };
  const finishDrag = ({ clientX, clientY }: PointerEvent) => {
    const to = document.elementFromPoint(clientX, clientY)?.closest('[data-node]')?.getAttribute('data-node');
    if (drag && to && to !== drag.from) onConnect?.(drag.from, to);
    setDrag(undefined);
  };

  const nodeButtons = [...layout.positions].map(([id, { x, y }]) => {
    const node = nodes.get(id);
    if (!node) return null;
    const { state = '', icon, caption = getNodeCaption(node) } = mark?.(node) ?? {};
    const accent = icon?.[1] && toCssColor(icon[1]);
    return (
      <button
        key={id}
        type="button"
        data-node={id}
        class={`node ${node.type} ${state}`}
        style={{
          left: `${x}px`,
          top: `${y}px`,
          width: `${NODE_SIZE.width}px`,
          height: `${NODE_SIZE.height}px`,
          '--accent': accent ?? 'var(--line)',
          '--icon': accent ?? 'var(--vscode-icon-foreground)',
        }}
        aria-pressed={id === selected}
        aria-label={[id, node.type, state, caption].filter(Boolean).join(', ')}
        title={removeBidiOverrides(`${id}\n${caption}`)}
        onClick={() => onSelect(id)}
        onPointerEnter={() => setHovered(id)}
        onPointerLeave={() => setHovered(undefined)}
      >
        <Icon name={icon?.[0] ?? NODE_APPEARANCES[node.type].icon} />
        <b>{id}</b>
        <bdi>{removeBidiOverrides(caption.slice(0, 80))}</bdi>
        {onConnect && (
          <span
            class="port"
            title="Drag to another node to connect them"
            onPointerDown={(event) => {
              event.currentTarget.setPointerCapture(event.pointerId);
              setDrag({ from: id, to: toCanvasPoint(event) });
            }}
            onPointerMove={(event) => drag && setDrag({ from: id, to: toCanvasPoint(event) })}
            onPointerUp={finishDrag}
            onPointerCancel={() => setDrag(undefined)}
          />
        )}
      </button>
    );
  });

  return (
    <div class="canvas">
      <div
        class="scroller"
        ref={scroller}
        role="group"
        aria-label="Graph"
        onClick={({ target }) => target instanceof Element && !target.closest('.node') && onSelect(undefined)}
      >
        <div
          class={zoom < 0.6 ? 'sheet far' : 'sheet'}
          style={{ width: `${layout.width}px`, height: `${layout.height}px`, zoom }}
        >
          <GraphEdges
            layout={layout}
            edges={graph.edges}
            highlighted={hovered ?? selected}
            isTaken={isTaken}
            drag={drag}
          />
          {nodeButtons}
        </div>
      </div>
      <div class="zoom">
        <ToolButton icon="zoom-out" label="Zoom Out" onClick={() => zoomBy(-1)} />
        <ToolButton icon="zoom-in" label="Zoom In" onClick={() => zoomBy(1)} />
        <ToolButton icon="screen-full" label="Fit" onClick={zoomToFit} />
      </div>
    </div>
  );
}
