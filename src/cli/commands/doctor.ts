import { DeskAddress } from '../../client/address.ts';
import { launchHost } from '../../client/launch.ts';
import { formatDiagnostics } from '../../protocol/diagnostics.ts';
import { DeskError } from '../../protocol/errors.ts';
import { createCliClient, type AddCommands, type CliContext } from '../context.ts';
import { checkAgents } from '../doctor/agents.ts';
import { checkDesk } from '../doctor/desk.ts';
import { printText, printJson } from '../terminal.ts';
import { createConnectTarget } from './connect.ts';

/** It asks nothing: an owner that is still running finds that it was replaced, and acknowledges no more writes. */
async function takeOverDesk(context: CliContext): Promise<void> {
  const { root, team } = createCliClient(context);
  if (team)
    throw new DeskError('invalid', 'This repository uses a team desk, which has no host here to take over.');
  await launchHost(new DeskAddress(root), context.program, true);
}

export const addDoctorCommand: AddCommands = (cli, context) => {
  cli
    .command('doctor')
    .description("check the host, the store and each agent's config, and say how to mend what fails")
    .option('--take-over', 'first take the desk from an owner that cannot be reached from here')
    .option('--json', 'print JSON')
    .action(async (options: { takeOver?: boolean; json?: boolean }) => {
      if (options.takeOver) await takeOverDesk(context);
      const checks = [
        ...(await checkDesk(createCliClient(context))),
        ...(await checkAgents(createConnectTarget(context))),
      ];
      if (options.json) printJson(checks);
      else printText(formatDiagnostics(checks));
      if (checks.some(({ result }) => result === 'fail')) process.exitCode = 1;
    });
};
