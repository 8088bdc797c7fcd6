import { DeskError } from '../../client/index.ts';
import { formatCount } from '../../common/text.ts';
import { decideTargets } from '../shell/decisions.ts';
import type { Target } from '../shell/desk.ts';
import { requireConfirmation } from '../shell/prompts.ts';
import { sanitizeLine } from '../shell/text.ts';
import { withUnsentComments } from './unsent-comments.ts';

const MAX_LISTED_RETURNS = 12;

export async function signOffHandoffs(targets: Target[]): Promise<void> {
  await decideTargets(targets, ({ desk, id, revision }) =>
    withUnsentComments(desk, 'Sign Off', () => desk.client.reply('signoff', { id, revision })),
  );
}

export async function confirmChainSignOff(target: Target): Promise<void> {
  const { desk, id, revision } = target;
  const returned = (await desk.client.call('evidence', { id })).chain.filter(({ allowedActions }) =>
    allowedActions.includes('signoff'),
  );
  if (returned.length === 0)
    throw new DeskError('conflict', `Nothing in the chain of ${id} waits for sign-off.`);
  const lines = [
    ...returned
      .slice(0, MAX_LISTED_RETURNS)
      .map((row) => `${row.id} ${row.status} by ${row.to}: ${sanitizeLine(row.objective, 50)}`),
    returned.length > MAX_LISTED_RETURNS && `and ${returned.length - MAX_LISTED_RETURNS} more`,
  ];
  await requireConfirmation(
    `Sign off ${formatCount(returned.length, 'return')}?`,
    lines.filter(Boolean).join('\n'),
    'Sign Off Chain',
  );
  const handoffs = returned.map((row) => ({ id: row.id, revision: row.revision }));
  await decideTargets([target], () =>
    withUnsentComments(desk, 'Sign Off', () =>
      desk.client.reply('signoff_chain', { id, revision, handoffs }),
    ),
  );
}
