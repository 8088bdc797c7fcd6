import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors.ts';
import { setContext } from '../shell/commands.ts';
import type { Desk } from '../shell/desk.ts';
import { getTeamTokenKey } from '../shell/desks.ts';
import type { Feature } from '../shell/feature.ts';
import { requireAnswer, requireConfirmation, showMessage, withProgress } from '../shell/prompts.ts';
import { sanitizeLine } from '../shell/text.ts';

const TITLE = 'Join Team Desk';

const importMembership = () => import('../../client/team/membership.ts');

/** Prompts until `parse` accepts the input. */
async function askValidated<Value>(
  options: vscode.InputBoxOptions,
  parse: (input: string) => Value,
): Promise<Value> {
  const validateInput = (input: string) => {
    try {
      return void parse(input);
    } catch (error) {
      return sanitizeLine(getErrorMessage(error), 400);
    }
  };
  return parse(
    requireAnswer(await vscode.window.showInputBox({ ...options, ignoreFocusOut: true, validateInput })),
  );
}

async function askForUrls({ client }: Desk): Promise<string[]> {
  const { parseDeskUrl, readSuggestedUrls, SUGGESTION_FILE } = await importMembership();
  let [urls, prompt] = [client.team?.urls ?? [], "The desk's URL, from whoever runs the team server."];
  try {
    const suggested = urls.length > 0 ? [] : readSuggestedUrls(client.worktree);
    if (suggested.length > 0)
      [urls, prompt] = [
        suggested,
        `The repository suggests this, in ${SUGGESTION_FILE}. Go on only if you know the server.`,
      ];
  } catch (error) {
    prompt += ` ${SUGGESTION_FILE} was skipped: ${sanitizeLine(getErrorMessage(error), 300)}`;
  }
  const options = { title: TITLE, prompt, value: urls.join(' '), placeHolder: 'https://SERVER/desks/NAME' };
  return askValidated(options, (input) => input.trim().split(/\s+/).map(parseDeskUrl));
}

/** Joining and leaving a team desk. All the other features then reach it through the same client. */
export const registerTeam: Feature = ({ context, desks }) => {
  const { secrets, subscriptions } = context;
  subscriptions.push(
    desks.onDidChange(
      ({ event }) =>
        event ??
        setContext(
          'hasTeam',
          desks.inUse.some(({ client }) => client.team),
        ),
    ),
    // Another window may have joined.
    secrets.onDidChange(() => desks.all.forEach((desk) => desk.invalidate())),
  );

  return {
    async joinTeam() {
      const { describeMembership, joinTeam, parseTeamToken } = await importMembership();
      const desk = await desks.pick(TITLE);
      const urls = await askForUrls(desk);
      const hosts = urls.map((url) => new URL(url).host).join(' and ');
      const prompt = sanitizeLine(
        `Your token. It will be sent to ${hosts}, as will the briefs, files and changes that your agents hand off.`,
        600,
      );
      const token = await askValidated({ title: TITLE, prompt, password: true }, parseTeamToken);
      const hadLocalDesk = desk.client.deskExists && !desk.client.team;
      const membership = await withProgress(`Asking ${hosts}`, () =>
        joinTeam(desk.root, { urls, token }, (secret) => secrets.store(getTeamTokenKey(desk.root), secret)),
      );
      desk.restart();
      showMessage(
        `Joined ${describeMembership(membership)}.${hadLocalDesk ? ' The local desk is kept for when you leave.' : ''}`,
      );
    },

    async leaveTeam() {
      const desk = await desks.pick('Leave Team Desk');
      const url = desk.client.team?.urls[0];
      if (!url) return showMessage(`${desk.name} uses its local desk.`);
      const detail = `Its work stays on the server. You and your agents go back to the local desk of ${desk.name}, and your token is forgotten.`;
      await requireConfirmation(`Leave ${url}?`, detail, 'Leave');
      (await importMembership()).leaveTeam(desk.root);
      desk.restart();
      await secrets.delete(getTeamTokenKey(desk.root));
    },
  };
};
