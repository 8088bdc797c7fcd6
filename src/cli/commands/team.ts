import { DeskError } from '../../protocol/errors.ts';
import { createCliClient, type AddCommands, type CliContext } from '../context.ts';
import { promptSecret, promptYesNo, isInteractive, printText, printJson } from '../terminal.ts';
import { addTeamAdminCommands } from './team-admin.ts';

const importMembership = () => import('../../client/team/membership.ts');

/** The suggestion comes from the repository, so the person must confirm it. */
async function confirmSuggestedUrls(worktree: string): Promise<string[]> {
  const { readSuggestedUrls, SUGGESTION_FILE } = await importMembership();
  const urls = readSuggestedUrls(worktree);
  if (urls.length === 0)
    throw new DeskError('invalid', 'Give the URL of the desk: https://SERVER/desks/NAME.');
  const suggestion = `${SUGGESTION_FILE} suggests ${urls.join(' and ')}.`;
  if (!isInteractive())
    throw new DeskError('invalid', `${suggestion} If you trust that, give it as the argument.`);
  if (await promptYesNo(`${suggestion} Send your token and your agents' work there?`)) return urls;
  throw new DeskError('conflict', 'Nothing was changed.');
}

async function runJoin(context: CliContext, rawUrls: string[]): Promise<void> {
  const { describeMembership, joinTeam, parseDeskUrl } = await importMembership();
  const { root, worktree, deskExists, team } = createCliClient(context);
  const urls = rawUrls.length > 0 ? rawUrls.map(parseDeskUrl) : await confirmSuggestedUrls(worktree);
  const token =
    process.env['HANDOFF_DESK_TOKEN'] || (isInteractive() && (await promptSecret(`Token for ${urls[0]}:`)));
  if (!token)
    throw new DeskError('invalid', 'Type the token on a terminal, or put it in HANDOFF_DESK_TOKEN.');
  printText(`Joined ${describeMembership(await joinTeam(root, { urls, token }))}.`);
  if (deskExists && !team) printText('The local desk stays as it is, and is back in use when you leave.');
}

async function printStatus(context: CliContext, { json }: { json?: boolean }): Promise<void> {
  const { describeMembership, checkMembership } = await importMembership();
  const joined = await checkMembership(createCliClient(context).root);
  if (joined?.problem) process.exitCode = 1;
  if (json) printJson(joined ?? null);
  else if (joined)
    printText(`Joined ${describeMembership(joined)}.\n${joined.problem ?? 'The server answers.'}`);
  else printText('This repository uses its local desk.');
}

export const addTeamCommands: AddCommands = (cli, context) => {
  const team = cli.command('team').description('share a desk between machines');
  team
    .command('join')
    .description("point this repository's agents, editor and commands at a team desk")
    .argument('[urls...]', 'https://SERVER/desks/NAME, once for each server to try')
    .action((urls: string[]) => runJoin(context, urls));

  team
    .command('leave')
    .description('go back to the local desk')
    .action(async () => {
      const { root, team: joined } = createCliClient(context);
      (await importMembership()).leaveTeam(root);
      printText(`${joined ? `Left ${joined.urls[0]}. ` : ''}This repository uses its local desk.`);
    });

  team
    .command('status')
    .description('say which desk is in use, and whether its server answers')
    .option('--json', 'print JSON')
    .action((options: { json?: boolean }) => printStatus(context, options));

  addTeamAdminCommands(team, context);
};
