import { openSeededDesk } from '../desks.ts';
import { FEW_SAMPLES, measureMs, sampleCases } from '../measurement.ts';
import { createTimeRow } from '../report.mjs';

export const title = "The dashboard's figures, for all time";

export default async function () {
  const rows = [];
  for (const size of [10_000, 100_000]) {
    const { person } = await openSeededDesk(size);
    const loadMetrics = () => person.call('metrics', {});
    const { metrics } = await sampleCases({ metrics: loadMetrics }, FEW_SAMPLES);
    const concurrentTimes = [];
    let isDone = false;
    void loadMetrics().finally(() => (isDone = true));
    while (!isDone) concurrentTimes.push(await measureMs(() => person.get('handoffs', 'H-1')));
    rows.push(
      createTimeRow(`\`metrics\` at ${size.toLocaleString('en')} handoffs`, metrics),
      createTimeRow('A `get` meanwhile', concurrentTimes),
    );
  }
  return rows;
}
