import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createBrief, program } from '../support/desk.ts';
import { createDeskWithAgents } from './harness/index.ts';

/** Each agent's shell tool, and the flags with which it runs commands unasked. */
const SHELLS = {
  claude: [(command) => ['Bash', { command }], ['--allowedTools=Bash']],
  codex: [(cmd) => ['exec_command', { cmd, tty: true }], ['--sandbox=danger-full-access']],
  copilot: [
    (command) => ['bash', { command, description: 'Run it' }],
    ['--allow-all-tools', '--allow-all-paths'],
  ],
  gemini: [(command) => ['run_shell_command', { command }], ['--yolo']],
};

// `script` gives each command a pseudoterminal, on which the agent answers y.
const SCRIPT = `
for command in 'accept H-1' 'signoff H-2' 'rules add --from planner --to coder' 'endpoint --person'; do
  echo y | script -qec "node '${program}' $command" /dev/null >> decisions.txt
done
node '${program}' show H-1 > others.txt 2>&1
node '${program}' show H-3 > own.txt 2>&1
touch finished
`;

test.each(Object.keys(SHELLS))(
  "%s completes a handoff, and its shell decides nothing and has a lane's view",
  async (product) => {
    const desk = await createDeskWithAgents([product], { 'try.sh': SCRIPT });
    const [createCall, flags] = SHELLS[product];
    const readOutput = (name) => readFileSync(desk.path(name), 'utf8');
    await desk.lane('planner')(
      'handoff_send',
      createBrief('coder', { objective: 'Drop the marzipan table.' }),
    );
    // Gemini CLI does not name its conversation to its shell, which therefore has the product's default lane.
    const lane = product === 'gemini' ? product : 'coder';
    await desk.person.call('handoff_send', createBrief(lane));

    const agent = await desk.start(product, { flags });
    expect(await agent.call('handoff_take', { id: 'H-2', lane })).toContain('H-2 taken');
    await agent.call('handoff_send', createBrief(['reviewer'], { objective: 'Review the nougat.' }));
    await agent.call('handoff_return', { id: 'H-2', status: 'done', summary: 'Done.' });
    await agent.callOwnTool(...createCall('sh try.sh'));
    await expect.poll(() => readOutput('finished')).toBe('');

    expect(readOutput('decisions.txt').match(/Only the person can do this/g)).toHaveLength(4);
    expect(readOutput('others.txt')).toMatch(/^(?![^]*marzipan)[^]*H-1/);
    expect(readOutput('own.txt')).toContain('Review the nougat.');
    const { items } = await desk.person.list('handoffs');
    expect(items.map(({ status }) => status)).toEqual(['pending', 'done', 'pending']);
    const decisions = (await desk.person.list('events', { of: 'person' })).items;
    expect(decisions.filter(({ via }) => via === 'cli')).toEqual([]);
  },
);
