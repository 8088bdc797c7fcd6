import { expect, test } from 'vitest';
import { coalesceCalls } from '../../../src/editor/shell/coalesce.ts';

test('the first of 1,000 requests runs at once, and the rest share one run that sees them all', async () => {
  const seen = [];
  let latest = 0;
  const refresh = coalesceCalls(async () => void seen.push(latest), { error: expect.unreachable });
  for (latest = 1; latest < 1000; latest++) refresh();
  expect(seen).toEqual([1]);
  await expect.poll(() => seen).toEqual([1, 1000]);
});

test('a failed run is reported and does not stop the next', async () => {
  const errors = [];
  const refresh = coalesceCalls(() => Promise.reject(new Error('down')), {
    error: (message) => errors.push(message),
  });
  refresh();
  refresh();
  await expect.poll(() => errors.length).toBe(2);
});
