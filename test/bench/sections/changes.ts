import { createBrief, program } from '../../support/desk.ts';
import { createEmptyDesk } from '../desks.ts';
import { FEW_SAMPLES, measureMs, runNode, sampleCases } from '../measurement.ts';
import { createTimeRow } from '../report.mjs';
import { generateProse } from '../text.ts';

export const title = 'Takes, returns and diffs';

const getPath = (index) => `src/part-${index % 500}/file-${index}.txt`;
const createFiles = (count, suffix) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [getPath(index), generateProse(300, index) + suffix]),
  );

async function sampleRounds(desk, coder, changedCount, isCommitted) {
  let id;
  return sampleCases(
    {
      async take() {
        [{ id }] = (await desk.person.call('handoff_send', createBrief('coder'))).items;
        return { ms: await measureMs(() => coder('handoff_take')) };
      },
      async status() {
        desk.write(createFiles(changedCount, `Written for ${id}.\n`));
        if (isCommitted) desk.commit('Work');
        return { ms: await measureMs(() => desk.git('status', '--porcelain')) };
      },
      async finish() {
        const ms = await measureMs(() => coder('handoff_return', { id, status: 'done', summary: 'Done.' }));
        if (!isCommitted) desk.commit('Work');
        return { ms };
      },
    },
    { ...FEW_SAMPLES, count: 11 },
  );
}

async function measureCapture(fileCount) {
  const desk = createEmptyDesk(createFiles(fileCount, ''));
  const coder = await desk.agent('coder');
  const rows = [];
  for (const [changedCount, isCommitted] of [
    [20, true],
    [20, false],
    [200, false],
  ]) {
    const times = await sampleRounds(desk, coder, changedCount, isCommitted);
    const target = { against: ['`git status`', times.status], atMost: 2 };
    if (rows.length === 0)
      rows.push(
        createTimeRow(`Take, in a repository of ${fileCount.toLocaleString('en')} files`, times.take, target),
      );
    rows.push(
      createTimeRow(
        `… return, with ${changedCount} ${isCommitted ? 'committed' : 'uncommitted'} files`,
        times.finish,
        target,
      ),
    );
  }
  return rows;
}

async function measureShow() {
  const desk = createEmptyDesk();
  for (const megabytes of [1, 10]) {
    desk.write(
      Object.fromEntries(
        Array.from({ length: megabytes }, (_, index) => [`${megabytes}/${index}`, generateProse(1e6, index)]),
      ),
    );
    desk.write({ 'log.txt': generateProse(megabytes * 1e6) });
    await desk.person.call('handoff_send', createBrief('coder', { artifacts: ['log.txt'] }));
    desk.git('add', 'log.txt');
    desk.git('commit', '--quiet', '--message', 'Log');
    await desk.lane('planner')('handoff_send', createBrief('coder', { changes: 'HEAD' }));
    desk.commit('Files');
  }
  const createShowCase =
    (...args) =>
    () =>
      runNode([program, 'show', ...args], { cwd: desk.root, env: { ...process.env, ...desk.personEnv() } });
  const times = await sampleCases(
    {
      smallDiff: createShowCase('D-1', '--key', '*'),
      diff: createShowCase('D-2', '--key', '*'),
      smallArtifact: createShowCase('A-1'),
      artifact: createShowCase('A-2'),
    },
    { ...FEW_SAMPLES, count: 5 },
  );
  return [
    createTimeRow('`show` a diff of 10 MB', times.diff, { against: ['1 MB', times.smallDiff], atMost: 10 }),
    createTimeRow('`show` an artifact of 10 MB', times.artifact, {
      against: ['1 MB', times.smallArtifact],
      atMost: 10,
    }),
  ];
}

export default async function () {
  return [...(await measureCapture(5000)), ...(await measureCapture(100_000)), ...(await measureShow())];
}
