import { DeskAddress } from '../client/address.ts';
import type { DeskClient } from '../client/client.ts';
import { DeskError } from '../protocol/errors.ts';
import { createCliClient, type CliContext } from './context.ts';
import { promptSecret, promptYesNo, escapeControlCharacters, isInteractive } from './terminal.ts';

/** Its reader may be an agent, so it does not say how the person does it. */
export function createPersonOnlyError(): DeskError {
  return new DeskError(
    'forbidden',
    'Only the person can do this, and nothing was changed. Leave it to them.',
  );
}

/** Where a team desk was joined in the editor, only the editor has the person's token. */
async function createTerminalClient(context: CliContext): Promise<DeskClient> {
  const desk = createCliClient(context);
  const membership = new DeskAddress(desk.root).readMembership();
  if (!membership || membership.personToken) return desk;
  const token =
    process.env['HANDOFF_DESK_TOKEN'] || (await promptSecret(`Your token for ${membership.urls[0]}:`));
  return createCliClient(context, { token: token.trim() });
}

/**
 * A client for something that only the person may do. Without a terminal, the
 * person's token must be given. On a terminal, `describe` says what is about to happen and the person types y.
 */
export async function confirmAsPerson(
  context: CliContext,
  question: string,
  describe: (desk: DeskClient) => Promise<string> | string,
): Promise<DeskClient> {
  if (!isInteractive()) {
    const token = process.env['HANDOFF_DESK_TOKEN']?.trim();
    if (token) return createCliClient(context, { token });
    throw createPersonOnlyError();
  }
  const desk = await createTerminalClient(context);
  process.stderr.write(`${escapeControlCharacters(await describe(desk))}\n\n`);
  if (!(await promptYesNo(question))) throw new DeskError('conflict', 'Nothing was changed.');
  return desk;
}
