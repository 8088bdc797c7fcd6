import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  addNode,
  connectNodes,
  createNode,
  removeNode,
  replaceNode,
} from '../../src/webview/workflow/editor/edits.ts';
import { recordEdit, redoEdit, undoEdit } from '../../src/webview/workflow/editor/history.ts';
import { layOutGraph, NODE_SIZE } from '../../src/webview/workflow/graph/layout.ts';

const pairs = fc.array(fc.tuple(fc.nat(29), fc.nat(29)), { maxLength: 60, size: 'max' });
const ids = Array.from({ length: 30 }, (_, index) => `n${index}`);

/** The straight, vertical stretches of a path. Its curves stay in the gaps between rows. */
function listVerticalSegments(path) {
  return [...path.matchAll(/([\d.]+) ([\d.]+)V([\d.]+)(?:V([\d.]+))?/g)].map(([, x, top, end, further]) =>
    [x, top, further ?? end].map(Number),
  );
}

test('in any graph no two nodes overlap, every edge points down, and none runs behind a node', async () => {
  await fc.assert(
    fc.property(pairs, fc.integer({ min: 2, max: 8 }), (indexPairs, columns) => {
      const edges = indexPairs.flatMap(([a, b]) =>
        a === b ? [] : [{ from: ids[Math.min(a, b)], to: ids[Math.max(a, b)] }],
      );
      const { positions: places, routes } = layOutGraph(ids, edges, columns);
      const corners = [...places.values()];
      expect(new Set(corners.map(({ x, y }) => `${x} ${y}`)).size).toBe(ids.length);
      expect(new Set(corners.map(({ x }) => x)).size).toBeLessThanOrEqual(columns);
      expect(edges.filter(({ from, to }) => places.get(from).y >= places.get(to).y)).toEqual([]);
      const isBehind = ([x, top, bottom]) =>
        corners.some(
          (corner) =>
            x >= corner.x &&
            x <= corner.x + NODE_SIZE.width &&
            bottom > corner.y &&
            top < corner.y + NODE_SIZE.height,
        );
      expect(routes.filter(({ path }) => listVerticalSegments(path).some(isBehind))).toEqual([]);
    }),
  );
});

test('a draft with cycles and dangling edges is still drawn whole', async () => {
  await fc.assert(
    fc.property(pairs, (indexPairs) => {
      const edges = indexPairs.map(([a, b]) => ({ from: ids[a], to: ids[b] }));
      const { positions: places, routes } = layOutGraph(ids.slice(5), edges, 3);
      expect([...places.keys()].sort()).toEqual(ids.slice(5).sort());
      expect(routes.map(({ path }) => path).join()).not.toContain('NaN');
    }),
  );
});

test('no edit leaves an edge dangling, and undo and redo retrace every step', async () => {
  const kinds = fc.constantFrom('task', 'gate', 'condition', 'parallel', 'connect', 'remove', 'rename');
  await fc.assert(
    fc.property(fc.array(fc.tuple(kinds, fc.nat(), fc.nat()), { maxLength: 30, size: 'max' }), (edits) => {
      let history = { past: [], present: { name: 'Draft', nodes: [], edges: [] }, future: [] };
      const seen = new Set([history.present]);
      for (const [index, [kind, ...picks]] of edits.entries()) {
        const current = history.present;
        const [a, b] = picks.map((pick) => current.nodes[pick % current.nodes.length]);
        const edit = {
          connect: () => a && connectNodes(current, a.id, b.id),
          remove: () => a && removeNode(current, a.id),
          rename: () => a && replaceNode(current, a.id, { ...a, id: `renamed-${index}` }),
        }[kind];
        history = recordEdit(
          history,
          edit ? (edit() ?? current) : addNode(current, createNode(current, kind), a?.id),
        );
        const nodeIds = history.present.nodes.map(({ id }) => id);
        expect(new Set(nodeIds).size).toBe(nodeIds.length);
        expect(nodeIds).toEqual(
          expect.arrayContaining(history.present.edges.flatMap(({ from, to }) => [from, to])),
        );
        seen.add(history.present);
      }
      for (const earlier of [...seen].reverse().slice(1))
        expect((history = undoEdit(history)).present).toBe(earlier);
      for (const later of [...seen].slice(1)) expect((history = redoEdit(history)).present).toBe(later);
    }),
  );
});
