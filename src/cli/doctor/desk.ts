import type { DeskClient } from '../../client/client.ts';
import { hasErrorCode, getErrorMessage } from '../../common/errors.ts';
import { formatList, formatCount } from '../../common/text.ts';
import type { Diagnostic } from '../../protocol/diagnostics.ts';

async function checkHost(desk: DeskClient): Promise<Diagnostic> {
  const subject = desk.team ? 'Team desk' : 'Host';
  try {
    await desk.call('overview', {});
    const { url, pid } = await desk.endpoint();
    return {
      subject,
      result: 'ok',
      detail: `${desk.team ? 'It' : `Process ${pid}`} answers at ${new URL(url).host}.`,
    };
  } catch (error) {
    // No desk belongs in the home directory, where checking the agents is still useful.
    if (!desk.deskExists && hasErrorCode(error, 'invalid'))
      return { subject, result: 'note', detail: getErrorMessage(error) };
    return {
      subject,
      result: 'fail',
      detail: getErrorMessage(error),
      advice: desk.team ? undefined : `Its log is ${desk.logFile}.`,
      canTakeOver: hasErrorCode(error, 'owned_elsewhere') || undefined,
    };
  }
}

async function checkStore(desk: DeskClient): Promise<Diagnostic[]> {
  const createResult = (result: Diagnostic['result'], detail: string, advice?: string): Diagnostic => ({
    subject: 'Store',
    result,
    detail,
    advice,
  });
  if (!desk.deskExists) return [createResult('ok', 'There is none yet. The first write makes it.')];
  try {
    const { damage, lost, isTrusted, handoffs } = await desk.call('store_check', {});
    const problems = [
      damage.length > 0 &&
        createResult(
          'fail',
          `The database is damaged: ${damage.join('; ')}`,
          'Save it with "handoff-desk export FILE", move .git/handoff-desk and .handoff-desk away, and import the file.',
        ),
      lost.length > 0 &&
        createResult(
          'fail',
          `The stored content of ${formatList(lost, 10)} is gone.`,
          "Put the desk's blobs folder back from a backup, or have the files linked again.",
        ),
      !isTrusted &&
        createResult(
          'note',
          'It is not trusted, so it hands out no work.',
          'Read it, then run "handoff-desk trust".',
        ),
    ].filter((check) => check !== false);
    return problems.length > 0
      ? problems
      : [createResult('ok', `Sound and writable, with ${formatCount(handoffs, 'handoff')}.`)];
  } catch (error) {
    return [createResult('fail', getErrorMessage(error))];
  }
}

export async function checkDesk(desk: DeskClient): Promise<Diagnostic[]> {
  const host = await checkHost(desk);
  return host.result === 'ok' ? [host, ...(await checkStore(desk))] : [host];
}
