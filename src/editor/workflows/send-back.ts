import * as vscode from 'vscode';
import { formatList } from '../../common/text.ts';
import { showError } from '../shell/commands.ts';
import { prefixDeskName } from '../shell/desk-scope.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { sanitizeLine } from '../shell/text.ts';

/** For a gate that has just been rejected. It does not wait for the answer: the run's page keeps the same offer. */
export async function offerSendBack(shell: Shell, { desk, id }: Target, node: string): Promise<void> {
  const { steps } = await desk.client.get('runs', id);
  const returnable = steps.find((step) => step.node === node)?.returnable ?? [];
  if (returnable.length === 0) return;
  const message = `You rejected "${node}" in ${id}. Send ${formatList(returnable, 3)} back with your reason?`;
  void vscode.window
    .showInformationMessage(sanitizeLine(prefixDeskName(message, desk), 300), 'Send Back')
    .then(
      (choice) =>
        choice && desk.client.call('gate_send_back', { id, node }).catch((error) => showError(shell, error)),
    );
}
