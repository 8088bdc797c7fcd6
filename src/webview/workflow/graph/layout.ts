// Nodes go on a grid no wider than the window, and long edges run in the gutters between its columns.
// A layered layout would put 200 branches side by side, and takes seconds on a long chain with failure edges.

export const NODE_SIZE = { width: 176, height: 46 };
const GUTTER = 36;
const ROW_GAP = 40;
const GUTTER_OFFSETS = [0, -8, 8];
const CELL = { width: NODE_SIZE.width + GUTTER, height: NODE_SIZE.height + ROW_GAP };

export interface Point {
  x: number;
  y: number;
}

interface Link {
  from: string;
  to: string;
}

interface Cell {
  row: number;
  column: number;
}

export interface Route extends Link {
  /** For an SVG path. */
  path: string;
  label: Point;
}

export interface Layout {
  /** Top left corners, in reading order. */
  positions: Map<string, Point>;
  /** One for each pair of nodes that has any edge. */
  routes: Route[];
  width: number;
  height: number;
}

/** Depth first, so that a branch stays together. Nodes in a cycle, which a draft may have, come last. */
function sortTopologically(ids: string[], links: Link[]): string[] {
  const outgoing = Map.groupBy(links, ({ from }) => from);
  const inDegrees = new Map(
    [...Map.groupBy(links, ({ to }) => to)].map(([id, incoming]) => [id, incoming.length]),
  );
  const ready = ids.filter((id) => !inDegrees.has(id)).reverse();
  const order: string[] = [];
  for (let id = ready.pop(); id !== undefined; id = ready.pop()) {
    order.push(id);
    for (const { to } of (outgoing.get(id) ?? []).toReversed()) {
      inDegrees.set(to, (inDegrees.get(to) ?? 0) - 1);
      if (inDegrees.get(to) === 0) ready.push(to);
    }
  }
  return [...new Set([...order, ...ids])];
}

/** Each node takes the highest free cell below all that lead to it, and of those the nearest to them. */
function assignCells(ids: string[], links: Link[], columns: number): Map<string, Cell> {
  const incoming = Map.groupBy(links, ({ to }) => to);
  const heights = Array.from({ length: columns }, () => 0);
  const cells = new Map<string, Cell>();
  for (const id of sortTopologically(ids, links)) {
    const parents = (incoming.get(id) ?? []).flatMap(({ from }) => cells.get(from) ?? []);
    const firstRow = Math.max(0, ...parents.map(({ row }) => row + 1));
    const preferredColumn = Math.min(columns, ...parents.map(({ column }) => column)) % columns;
    const getCost = ({ row, column }: Cell) => row * columns + Math.abs(column - preferredColumn);
    const cell = heights
      .map((height, column) => ({ row: Math.max(height, firstRow), column }))
      .reduce((best, other) => (getCost(other) < getCost(best) ? other : best));
    heights[cell.column] = cell.row + 1;
    cells.set(id, cell);
  }
  return cells;
}

const getCellCorner = ({ row, column }: Cell): Point => ({
  x: GUTTER + column * CELL.width,
  y: ROW_GAP / 2 + row * CELL.height,
});
const getMidpoint = (a: Point, b: Point): Point => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
const formatCurve = (a: Point, b: Point) =>
  `C${a.x} ${(a.y + b.y) / 2} ${b.x} ${(a.y + b.y) / 2 - 4} ${b.x} ${b.y - 6}V${b.y}`;

function routeEdges(links: Link[], cells: Map<string, Cell>): Route[] {
  const outgoing = Map.groupBy(links, ({ from }) => from);
  const incoming = Map.groupBy(links, ({ to }) => to);
  const byColumn = Map.groupBy(cells.values(), ({ column }) => column);
  const gutters = new Map<number, string[]>();
  return links.flatMap((link) => {
    const [from, to] = [cells.get(link.from), cells.get(link.to)];
    if (!from || !to) return [];
    const start = {
      x: getCellCorner(from).x + NODE_SIZE.width / 2,
      y: getCellCorner(from).y + NODE_SIZE.height,
    };
    const end = { x: getCellCorner(to).x + NODE_SIZE.width / 2, y: getCellCorner(to).y };
    const isClear =
      to.row > from.row && !byColumn.get(from.column)?.some(({ row }) => row > from.row && row < to.row);
    const lastGap = { x: start.x, y: end.y - ROW_GAP };
    if (isClear)
      return {
        ...link,
        path: `M${start.x} ${start.y}V${lastGap.y}${formatCurve(lastGap, end)}`,
        label: getMidpoint(lastGap, end),
      };
    // The edges of a fan-out share one line to the left of their nodes, and those of a join one to the right.
    const isFanOut = (outgoing.get(link.from)?.length ?? 0) > (incoming.get(link.to)?.length ?? 0);
    const gutter = isFanOut ? to.column : from.column + 1;
    const bundle = isFanOut ? `from ${link.from}` : `to ${link.to}`;
    const bundles = gutters.get(gutter) ?? [];
    if (!bundles.includes(bundle)) gutters.set(gutter, [...bundles, bundle]);
    const offset = GUTTER_OFFSETS[(gutters.get(gutter) ?? []).indexOf(bundle) % GUTTER_OFFSETS.length] ?? 0;
    const entry = { x: gutter * CELL.width + GUTTER / 2 + offset, y: start.y + ROW_GAP };
    const exit = { x: entry.x, y: lastGap.y };
    if (to.row <= from.row) {
      // An edge that closes a cycle, in a draft.
      const path = `M${start.x} ${start.y}v12H${entry.x}V${end.y - 16}H${end.x}V${end.y}`;
      return { ...link, path, label: { x: entry.x, y: start.y } };
    }
    return {
      ...link,
      path: `M${start.x} ${start.y}${formatCurve(start, entry)}V${exit.y}${formatCurve(exit, end)}`,
      label: isFanOut ? getMidpoint(exit, end) : getMidpoint(start, entry),
    };
  });
}

export const countColumns = (width: number): number => Math.max(2, Math.floor((width - GUTTER) / CELL.width));

export function layOutGraph(ids: string[], edges: Link[], columns: number): Layout {
  const nodeIds = new Set(ids);
  const distinct = new Map(edges.map(({ from, to }) => [`${from} ${to}`, { from, to }]));
  const links = [...distinct.values()].filter(({ from, to }) => nodeIds.has(from) && nodeIds.has(to));
  const cells = assignCells(ids, links, columns);
  const countCells = (side: keyof Cell) =>
    Math.max(0, ...Array.from(cells.values(), (cell) => cell[side] + 1));
  return {
    positions: new Map(Array.from(cells, ([id, cell]) => [id, getCellCorner(cell)])),
    routes: routeEdges(links, cells),
    width: GUTTER + countCells('column') * CELL.width,
    height: ROW_GAP + countCells('row') * CELL.height,
  };
}
