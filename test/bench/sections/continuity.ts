import { appendFileSync, statSync } from 'node:fs';
import { createBrief } from '../../support/desk.ts';
import { claude, formatJsonLines, createStalledTranscript } from '../../support/transcripts.ts';
import { setGitIdentity, createLaneWorktree } from '../../support/worktrees.ts';
import { createEmptyDesk } from '../desks.ts';
import { measureMs, sampleCases } from '../measurement.ts';
import { createTimeRow } from '../report.mjs';
import { generateProse } from '../text.ts';

export const title = 'Continuing and merging, as whole commands';

const THREE_SAMPLES = { count: 3, warmUp: 0, turn: 1 };

const createCommandRunner =
  (desk) =>
  async (...args) => {
    const { code, stderr } = await desk.cli(args, { env: desk.personEnv() });
    if (code !== 0) throw new Error(stderr);
  };

async function measureContinue(megabytes) {
  const desk = createEmptyDesk();
  const run = createCommandRunner(desk);
  await desk.lane('planner')('join');
  const { path } = claude.save(desk.root, createStalledTranscript(desk.root));
  for (let step = 0; statSync(path).size < megabytes * 1e6; step++) {
    const output = claude.uses('Bash', { command: 'npm test' }, generateProse(20_000, step));
    appendFileSync(path, formatJsonLines([claude.says(generateProse(300, step)), ...output]));
  }
  const times = await sampleCases(
    {
      list: () => run('continue'),
      store(round) {
        // A text that the desk has seen is not indexed again.
        appendFileSync(path, formatJsonLines([claude.asks(`Round ${round}.`)]));
        return run('continue', 'last', '--in', 'codex');
      },
    },
    THREE_SAMPLES,
  );
  return [
    createTimeRow(`List conversations, with a transcript of ${megabytes} MB`, times.list),
    createTimeRow('… draft, store and index it', times.store),
  ];
}

async function measureWorktrees(files) {
  const getPath = (index) => `src/part-${index % 500}/file-${index}.txt`;
  const desk = setGitIdentity(
    createEmptyDesk(
      Object.fromEntries(
        Array.from({ length: files }, (_, index) => [getPath(index), generateProse(300, index)]),
      ),
    ),
  );
  const run = createCommandRunner(desk);
  const addPlainWorktree = (round) =>
    desk.git('worktree', 'add', '--quiet', '--detach', `${desk.root}.worktrees/plain-${round}`);
  const creationTimes = await sampleCases(
    {
      async make(round) {
        let worktree;
        const ms = await measureMs(async () => (worktree = await createLaneWorktree(desk, `lane-${round}`)));
        const lane = desk.lane(`lane-${round}`, { cwd: worktree.root });
        await desk.person.call('handoff_send', createBrief(`lane-${round}`));
        await lane('handoff_take');
        for (let index = 0; index < 20; index++)
          worktree.write({ [getPath(round * 20 + index)]: 'Changed.\n' });
        await lane('handoff_return', { id: `H-${round + 1}`, status: 'done', summary: 'Done.' });
        return { ms };
      },
      plain: async (round) => void addPlainWorktree(round),
    },
    THREE_SAMPLES,
  );
  const { survey } = await sampleCases({ survey: () => run('open-work') }, THREE_SAMPLES);
  const { merge } = await sampleCases({ merge: (round) => run('merge', `H-${round + 1}`) }, THREE_SAMPLES);
  return [
    createTimeRow(`New worktree of ${files.toLocaleString('en')} files`, creationTimes.make, {
      against: ['`git worktree add`', creationTimes.plain],
    }),
    createTimeRow('… `open-work`, three lanes with 20 changed files each', survey),
    createTimeRow('… `merge`', merge),
  ];
}

export default async function () {
  return [
    ...(await measureContinue(1)),
    ...(await measureContinue(100)),
    ...(await measureWorktrees(100)),
    ...(await measureWorktrees(10_000)),
  ];
}
