import { truncateToLine } from '../../../common/text.ts';
import type { Edge } from '../../../core/api.ts';
import { type Layout, NODE_SIZE, type Point } from './layout.ts';

interface GraphEdgesProps {
  layout: Layout;
  edges: Edge[];
  /** The node whose edges stand out. */
  highlighted: string | undefined;
  isTaken?: (edge: Edge) => boolean | null;
  drag: { from: string; to: Point } | undefined;
}

/** Where edges share a line, the later of these is drawn on top. */
const STATES = ['passed', 'open', 'taken', 'lit'];

export function GraphEdges({ layout, edges, highlighted, isTaken, drag }: GraphEdgesProps) {
  const byEnds = Map.groupBy(edges, ({ from, to }) => `${from} ${to}`);
  const lines = layout.routes.map((route) => {
    const key = `${route.from} ${route.to}`;
    const parallelEdges = byEnds.get(key) ?? [];
    const taken = parallelEdges.map((edge) => isTaken?.(edge) ?? null);
    const untakenState = taken.includes(null) ? 'open' : 'passed';
    const progress = taken.includes(true) ? 'taken' : untakenState;
    const outcomes = parallelEdges.map(({ on = 'success' }) => on).join(', ');
    return {
      ...route,
      key,
      state: route.from === highlighted || route.to === highlighted ? 'lit' : progress,
      outcomes: outcomes === 'success' ? '' : truncateToLine(outcomes, 20),
    };
  });
  const origin = drag && layout.positions.get(drag.from);
  return (
    <svg width={layout.width} height={layout.height} aria-hidden="true">
      {STATES.map((state) => {
        const inState = lines.filter((line) => line.state === state);
        return (
          <g key={state} class={state}>
            <marker
              id={state}
              viewBox="0 0 8 8"
              refX="7"
              refY="4"
              markerWidth="8"
              markerHeight="8"
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 0L8 4L0 8z" />
            </marker>
            {inState.map(({ key, path, outcomes }) => (
              <path
                key={key}
                d={path}
                class={outcomes === 'failure' ? 'edge failure' : 'edge'}
                marker-end={`url(#${state})`}
              />
            ))}
          </g>
        );
      })}
      {lines.map(
        ({ key, label, outcomes }) =>
          outcomes && (
            <text key={key} x={label.x} y={label.y}>
              {outcomes}
            </text>
          ),
      )}
      {origin && (
        <g class="lit">
          <path
            class="edge"
            d={`M${origin.x + NODE_SIZE.width / 2} ${origin.y + NODE_SIZE.height}L${drag.to.x} ${drag.to.y}`}
          />
        </g>
      )}
    </svg>
  );
}
