import type { Command } from 'commander';
import { DeskError } from '../../protocol/errors.ts';
import type { TeamAdmin } from '../../team/main.ts';
import type { CliContext } from '../context.ts';
import { createDatabaseOption, loadTeamBundle } from '../team-bundle.ts';
import { printText, printJson } from '../terminal.ts';

interface Options {
  database?: string;
  json?: boolean;
}

function printRows<Row>(rows: Row[], { json }: Options, formatRow: (row: Row) => string): void {
  if (json) printJson(rows);
  else printText(rows.map(formatRow).join('\n') || 'None yet.');
}

export function addTeamAdminCommands(team: Command, context: CliContext): void {
  const addCommand = (name: string, description: string) =>
    team
      .command(name)
      .helpGroup('For whoever runs the server:')
      .description(description)
      .addOption(createDatabaseOption());
  const withAdmin = async <Result>(
    { database }: Options,
    callback: (admin: TeamAdmin) => Promise<Result>,
  ) => {
    if (database === undefined)
      throw new DeskError('invalid', 'Name the database: set HANDOFF_DESK_DATABASE, or add --database URL.');
    return (await loadTeamBundle(context)).TeamAdmin.use(database, callback);
  };

  addCommand('create', 'make a desk')
    .argument('<desk>')
    .action(async (raw: string, options: Options) => {
      const name = await withAdmin(options, (admin) => admin.createDesk(raw));
      printText(`Made ${name}. Every server has it at /desks/${name}.`);
    });

  addCommand('desks', 'list the desks, and the server that leads each')
    .option('--json', 'print a JSON array')
    .action(async (options: Options) => {
      const desks = await withAdmin(options, (admin) => admin.listDesks());
      printRows(desks, options, ({ name, leader }) => `${name}  ${leader ?? 'no leader'}`);
    });

  addCommand('token', 'make a token and print it, this once')
    .argument('<name>', 'whose it is, as the log will say')
    .argument('<grants...>', 'DESK=ROLE (reader, agent, reviewer or admin), or DESK=agent:LANE,LANE')
    .option('--expires <span>', 'such as 12h or 30d', '90d')
    .action(async (name: string, grants: string[], options: Options & { expires: string }) =>
      printText(await withAdmin(options, (admin) => admin.createToken(name, grants, options.expires))),
    );

  addCommand('tokens', 'list the tokens')
    .option('--json', 'print a JSON array')
    .action(async (options: Options) => {
      printRows(
        await withAdmin(options, (admin) => admin.listTokens()),
        options,
        ({ name, status, expiresAt, grants }) => {
          const granted = grants.map(
            ({ desk, role, lanes }) => `${desk}=${role}${lanes ? `:${lanes.join()}` : ''}`,
          );
          const until = status === 'active' ? ` until ${expiresAt.toISOString().slice(0, 16)}Z` : '';
          return `${name}  ${status}${until}  ${granted.join(' ')}`;
        },
      );
    });

  addCommand('revoke', "end a token, its agents' token and their open streams")
    .argument('<name>')
    .action(async (name: string, options: Options) => {
      await withAdmin(options, (admin) => admin.revoke(name));
      printText(`No server takes the token of ${name} any more.`);
    });
}
