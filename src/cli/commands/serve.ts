import { DeskError } from '../../protocol/errors.ts';
import type { ServeOptions } from '../../team/main.ts';
import { resolveLocation } from '../../workspace/location.ts';
import { createCliClient, type AddCommands } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { createDatabaseOption, loadTeamBundle } from '../team-bundle.ts';
import { printText, printJson } from '../terminal.ts';

async function serveLocalDesk(): Promise<void> {
  const [{ Host }, { stopOnSignals }] = await Promise.all([
    import('../../host/host.ts'),
    import('../../host/detached.ts'),
  ]);
  const host = new Host({ root: resolveLocation(process.cwd()).root, log: printText });
  stopOnSignals(host);
  const started = await host.start();
  if ('runningPid' in started) {
    throw new DeskError(
      'conflict',
      `Process ${started.runningPid} already serves this desk. Use it, or end it first.`,
    );
  }
  await started.stopped;
  process.exit(0);
}

export const addServeCommands: AddCommands = (cli, context) => {
  cli
    .command('mcp')
    .description('serve MCP on standard input and output, for an agent to start')
    .option('--lane <name>', 'the lane to act as by default')
    .action(async ({ lane }: { lane?: string }) =>
      (await import('../../mcp/bridge.ts')).runBridge(context.program, lane),
    );

  cli
    .command('serve')
    .description("run this desk's host in the foreground or, with --database, a team server")
    .addOption(createDatabaseOption())
    .option('--listen <address>', "the team server's HOST:PORT (default: 127.0.0.1:7420)")
    .option('--tls-cert <file>', 'its certificate chain, in PEM')
    .option('--tls-key <file>', "the certificate's key")
    .option(
      '--behind-tls-proxy',
      'state that a proxy provides TLS, and that the network behind it is private',
    )
    .option('--advertise <url>', 'where the other servers reach this one')
    .option('--rate-limit <count>', 'requests a second for each token (default: 200)', Number)
    .action(async ({ database, ...options }: Partial<ServeOptions>) => {
      if (database === undefined && Object.keys(options).length === 0) return serveLocalDesk();
      if (database === undefined)
        throw new DeskError('invalid', 'Those options are for a team server. Add --database.');
      await (await loadTeamBundle(context)).serveTeam({ ...options, database });
      process.exit(0);
    });

  cli
    .command('endpoint')
    .description('print the MCP URL and token for an HTTP agent')
    .option('--person', "print the person's token instead, for your own scripts")
    .option('--json', 'print JSON')
    .action(async ({ person, json }: { person?: boolean; json?: boolean }) => {
      const getWarning = () =>
        'Whoever holds this token can accept, reject and re-brief as you. Give it to no agent.';
      const desk = person
        ? await confirmAsPerson(context, "Print the person's token?", getWarning)
        : createCliClient(context, { role: 'agent' });
      const { url, token } = await desk.endpoint();
      if (json) printJson({ url, token });
      else
        printText(
          `MCP:    ${url}\nREST:   ${new URL('api', url).href}\nHeader: Authorization: Bearer ${token}`,
        );
    });
};
