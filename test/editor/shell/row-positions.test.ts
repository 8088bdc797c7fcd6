import { expect, test } from 'vitest';
import { findMovedRows, listVisibleRows } from '../../../src/editor/shell/row-positions.ts';

/** Groups are written `name:child,child`. A name in capitals is collapsed, and `child@2` is at revision 2. */
function listRows(outline) {
  const nodes = outline.split(' ').map((group) => {
    const [key, children] = group.split(':');
    const rows = children.split(',').map((child) => {
      const [id, revision] = child.split('@');
      return { key: id, label: id, item: { id, revision } };
    });
    return { path: key, row: { key, label: key, children: rows } };
  });
  return listVisibleRows(nodes, (path) => path !== path.toUpperCase());
}

test.each([
  ['review:a,b', 'review:a,b,c', []],
  ['review:a,b,c', 'review:b,c', ['b', 'c']],
  ['review:a,b,c', 'review:a,c', ['c']],
  ['review:a,b', 'review:a@2,b', ['a']],
  ['review:a returned:x,y', 'review:a,b returned:x,y', ['b', 'returned', 'x']],
  ['REVIEW:a returned:x', 'REVIEW:a,b returned:x', []],
])('from %s to %s, %j come under the pointer', (before, after, expected) => {
  const moved = findMovedRows(listRows(before), listRows(after));
  expect(moved.map((path) => path.split('\n').at(-1))).toEqual(expected);
});
