import { join } from 'node:path';
import { exportToFile, importFromFile } from '../../../src/client/transfer.ts';
import { openSeededDesk, createEmptyDesk, createSectionDirectory } from '../desks.ts';
import { runInParallel, measureMs } from '../measurement.ts';
import { createTimeRow } from '../report.mjs';
import { generateBrief } from '../text.ts';

export const title = 'Work on a whole desk';

export default async function () {
  const rows = [];
  for (const size of [10_000, 100_000]) {
    const desk = await openSeededDesk(size);
    const measureOnce = async (label, work) => void rows.push(createTimeRow(label, [await measureMs(work)]));
    const listHandoffs = () => desk.person.list('handoffs');
    await measureOnce(
      `Start a host on ${size.toLocaleString('en')} handoffs, to its first answer`,
      listHandoffs,
    );

    const file = join(createSectionDirectory(), 'desk.handoffs');
    await measureOnce('… export', () => exportToFile(desk.person, file));
    const empty = createEmptyDesk();
    await empty.person.list('lanes');
    await measureOnce('… import', () => importFromFile(empty.person, file));
    await empty.stopHost();

    // About as long as the journal gets before a checkpoint is written.
    const [planner, sends] = [desk.lane('planner'), size === 10_000 ? 5000 : 20_000];
    await runInParallel(sends, 32, (index) =>
      planner('handoff_send', { to: 'coder', ...generateBrief(size + index) }),
    );
    await desk.stopHost();
    await measureOnce(
      `… start after a kill, with ${sends.toLocaleString('en')} sends in the journal`,
      listHandoffs,
    );
    await measureOnce('… write a checkpoint and stop', () => desk.stopHost('SIGTERM'));
  }
  return rows;
}
