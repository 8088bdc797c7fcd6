import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { program } from '../../support/desk.ts';
import { openSeededDesk } from '../desks.ts';
import { FEW_SAMPLES, sampleCases } from '../measurement.ts';
import { createTimeRow } from '../report.mjs';

export const title = 'A hook with no news, at 10,000 handoffs';

export default async function () {
  const desk = await openSeededDesk(10_000);
  const transcript_path = join(homedir(), 'transcript.jsonl');
  const entry = { message: { content: 'word '.repeat(200), usage: { input_tokens: 50_000 } } };
  writeFileSync(transcript_path, `${JSON.stringify(entry)}\n`.repeat(100_000));
  const runProcess = (args, fields = {}) => {
    const input = JSON.stringify({ cwd: desk.root, transcript_path, tool_name: 'Bash', ...fields });
    return execFileSync(process.execPath, args, { input, encoding: 'utf8' });
  };
  function runHook(fields) {
    const output = runProcess([program, 'hook', 'claude', 'PostToolUse'], fields);
    if (output) throw new Error(`There was news: ${output}`);
  }
  const tool_response = await (await desk.agent('hooked'))('join');
  runHook({ session_id: 'joined', tool_name: 'mcp__handoffs__join', tool_response });
  const [lane] = (await desk.person.list('lanes', { of: 'hooked' })).items;
  if (lane.observed.tokens !== 50_000) throw new Error('The hook did not reach the desk.');

  const { node, joined, stranger } = await sampleCases(
    {
      node: () => void runProcess(['-e', '0']),
      joined: () => runHook({ session_id: 'joined' }),
      stranger: () => runHook({ session_id: 'stranger' }),
    },
    { ...FEW_SAMPLES, count: 40 },
  );
  const limit = { against: ['`node -e 0`', node], atMost: 2 };
  return [
    createTimeRow('A conversation with a lane and a 100 MB transcript', joined, limit),
    createTimeRow('A conversation that never used the desk', stranger, limit),
  ];
}
