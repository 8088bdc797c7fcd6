import * as vscode from 'vscode';
import { DeskError } from '../../client/index.ts';
import { joinLines, limitLines, formatCount } from '../../common/text.ts';
import type { Desk } from '../shell/desk.ts';
import { requireAnswer, formatTitle } from '../shell/prompts.ts';
import { sanitizeLine } from '../shell/text.ts';

const MAX_LISTED_COMMENTS = 5;

const sendComments = (desk: Desk, id: string, revision: number) =>
  desk.client.reply('rebrief', { id, revision });

/**
 * Runs a decision that the desk refuses while its handoff has unsent comments. The person then either discards them,
 * and the decision runs again, or sends them with a re-brief in its place, whose reply is then the result.
 */
export async function withUnsentComments<Result>(
  desk: Desk,
  verb: 'Accept' | 'Sign Off',
  decide: () => Promise<Result>,
): Promise<Result | Awaited<ReturnType<typeof sendComments>>> {
  try {
    return await decide();
  } catch (error) {
    if (!(error instanceof DeskError) || error.code !== 'unsent_comments' || !error.id) throw error;
    const { id } = error;
    const [{ items }, { to, revision }] = await Promise.all([
      desk.client.call('comments', { handoff: id }),
      desk.client.get('handoffs', id),
    ]);
    const send = verb === 'Accept' ? 'Accept with Comments' : 'Send Back with Comments';
    const lines = items.map(({ path, source, line, text }) =>
      sanitizeLine(`${path ?? source}:${line} ${text}`, 100),
    );
    const choice = await vscode.window.showWarningMessage(
      formatTitle(`${id} has ${formatCount(items.length, 'comment')} that ${to} has not seen.`),
      { modal: true, detail: joinLines(...limitLines(lines, MAX_LISTED_COMMENTS)) },
      send,
      `Discard and ${verb}`,
    );
    if (requireAnswer(choice) === send) return sendComments(desk, id, revision);
    await desk.client.call('comments_discard', { id });
    return withUnsentComments(desk, verb, decide);
  }
}
