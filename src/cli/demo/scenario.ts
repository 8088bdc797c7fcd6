import { DeskClient } from '../../client/client.ts';
import { connectScriptedAgent, type ScriptedAgent } from '../../mcp/scripted-agent.ts';
import { createDemoRepository, EXPIRY_CHANGE, writeDemoFiles } from './repository.ts';

type CallTool = ScriptedAgent['call'];
type Participants = Record<'planner' | 'coder' | 'reviewer', CallTool> & {
  accept: (id: string) => Promise<void>;
  root: string;
};

async function planAndBuild({ planner, coder, accept, root }: Participants): Promise<void> {
  await planner('join', { role: 'Plans the work and splits it up' });
  await coder('join', { role: 'Writes the code' });
  await planner('record', { kind: 'task', text: 'Make Linkbox safe to put on the internet' });
  await planner('record', {
    kind: 'note',
    key: 'plan/expiry',
    text: '# Expiry\n\n- A link lives 30 days unless its creator says otherwise.\n- An expired link answers like an unknown one.\n- Pass the clock in, so that tests need not wait.\n',
  });
  await planner('record', {
    kind: 'decision',
    key: 'storage',
    text: 'Links stay in memory for now. A database is a task of its own.',
  });
  await planner('handoff_send', {
    to: ['coder'],
    objective: 'Make short links expire, so that old ones stop redirecting.',
    output: 'The change with a test, and a summary of what callers will notice.',
    sources: '`shorten` and `resolve` in src/links.js. The plan is under plan/expiry.',
    boundaries: 'No new dependencies. Leave src/server.js alone.',
    context: ['plan/'],
    artifacts: ['src/links.js:5-13'],
  });
  await accept('H-1');
  await coder('handoff_take');
  writeDemoFiles(root, EXPIRY_CHANGE);
  await coder('handoff_return', {
    id: 'H-1',
    status: 'done',
    summary:
      'Links now expire after **30 days**, or after `days` if the caller gives it. `resolve` in src/links.js treats an expired link as unknown.',
    decisions: ['The clock is a parameter, so test/expiry.test.js needs no timers.'],
    questions: ['Should an expired link answer 410 instead of 404?'],
    artifacts: ['src/links.js:6-15'],
  });
}

async function reviewAndContinue({ planner, reviewer, accept }: Participants): Promise<void> {
  await reviewer('join', { role: 'Reviews changes' });
  await planner('handoff_send', {
    to: ['reviewer'],
    objective: 'Review the expiry change and the request handler.',
    output: 'Findings with file and line, and a verdict.',
    sources: 'src/links.js and src/server.js.',
    boundaries: 'Report problems; do not fix them.',
    after: ['H-1'],
  });
  await accept('H-2');
  await reviewer('handoff_take');
  await reviewer('review', {
    subject: 'H-1',
    verdict: 'request_changes',
    findings: [
      {
        severity: 'high',
        title: 'Any string is accepted as a URL',
        file: 'src/server.js',
        line: 7,
        detail: 'A missing or malformed `url` is stored and later sent as a redirect.',
        fix: 'Accept only http and https URLs, and answer 400 otherwise.',
      },
      {
        severity: 'medium',
        title: 'Expired links are never removed',
        file: 'src/links.js',
        line: 14,
        fix: 'Delete a link when `resolve` finds it expired.',
      },
    ],
  });
  await planner('handoff_send', {
    to: ['coder'],
    objective: 'Limit how many links one address can create.',
    output: 'A rate limit on POST with tests, and the limit that you chose.',
    sources: 'The request handler in src/server.js.',
    boundaries: 'Redirects must stay unlimited. Keep the counters in memory.',
    artifacts: ['src/server.js:6-9'],
  });
  await planner('handoff_send', {
    to: ['docs'],
    objective: 'Describe link expiry in the README.',
    output: 'One short section with an example.',
    sources: 'The return of H-1.',
    boundaries: 'Change only README.md.',
    effort: 'lookup',
    context: ['H-1'],
    artifacts: ['README.md'],
  });
}

/** Leaves a desk in mid-work: briefs to review, a return to sign off, and findings. Returns the repository's path. */
export async function runDemo(
  program: string,
  directory: string | undefined,
  printLine: (line: string) => void,
): Promise<string> {
  const root = await createDemoRepository(directory);
  const agents: ScriptedAgent[] = [];
  const connectAgent = async (lane: string): Promise<CallTool> => {
    const agent = await connectScriptedAgent('demo', {
      command: process.execPath,
      args: [program, 'mcp', '--lane', lane],
      cwd: root,
    });
    agents.push(agent);
    return async (tool, input) => {
      const reply = await agent.call(tool, input);
      printLine(reply.split('\n', 1).join(''));
      return reply;
    };
  };
  const person = new DeskClient({ cwd: root, role: 'person', program, caller: { via: 'demo' } });
  const accept = async (id: string) => printLine((await person.reply('accept', { id })).text);
  try {
    const [planner, coder, reviewer] = await Promise.all([
      connectAgent('planner'),
      connectAgent('coder'),
      connectAgent('reviewer'),
    ]);
    await planAndBuild({ planner, coder, reviewer, accept, root });
    await reviewAndContinue({ planner, coder, reviewer, accept, root });
  } finally {
    await Promise.all(agents.map((agent) => agent.close()));
  }
  return root;
}
