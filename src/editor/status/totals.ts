import type { Desks } from '../shell/desks.ts';

/** The counts of every desk that answers. A desk that does not has a row of its own in the views. */
export async function loadTotals(desks: Desks): Promise<{ waiting: number; active: number }> {
  const sum = { waiting: 0, active: 0 };
  for (const result of await Promise.allSettled(desks.inUse.map((desk) => desk.getOverview()))) {
    if (result.status === 'rejected') continue;
    sum.waiting += result.value.needsPerson;
    sum.active += result.value.handoffs.active;
  }
  return sum;
}
