import * as vscode from 'vscode';
import { truncateToLine, formatCount } from '../../common/text.ts';
import { runCommand } from './commands.ts';
import { prefixDeskName } from './desk-scope.ts';
import type { Desk, Target } from './desk.ts';
import { forEachTarget } from './targets.ts';
import { sanitizeLine } from './text.ts';

interface DecisionReply {
  data: object;
  text: string;
  decision?: number;
}

/** The argument of the `undoDecision` command. */
export interface DecisionRef {
  desk: Desk;
  decision: number;
}

/** The objective shows at a glance whether it was the brief that the person meant. */
function summarizeReply({ data, text }: DecisionReply): string {
  const summary = text.replace(/\n.*/s, '');
  const objective = 'objective' in data && typeof data.objective === 'string' && data.objective;
  return objective ? `${summary.replace(/\.$/, '')}: ${truncateToLine(objective, 80)}` : summary;
}

async function offerUndo(decided: { target: Target; reply: DecisionReply }[]): Promise<void> {
  const [first] = decided;
  if (!first) return;
  const summaries = decided.map(({ reply }) => summarizeReply(reply)).join(' · ');
  const message = decided.length > 1 ? `${formatCount(decided.length, 'decision')}. ${summaries}` : summaries;
  const refs = decided.flatMap(({ target: { desk }, reply: { decision } }) =>
    decision === undefined ? [] : [{ desk, decision }],
  );
  const buttons = refs.length > 0 ? ['Undo'] : [];
  const text = sanitizeLine(prefixDeskName(message, first.target.desk), 600);
  if (await vscode.window.showInformationMessage(text, ...buttons)) await runCommand('undoDecision', ...refs);
}

/** Makes a decision on each target, then says what was done and offers to undo it. */
export async function decideTargets(
  targets: Target[],
  decide: (target: Target) => Promise<DecisionReply | undefined>,
): Promise<void> {
  const decided: { target: Target; reply: DecisionReply }[] = [];
  await forEachTarget(targets, async (target) => {
    const reply = await decide(target);
    if (reply) decided.push({ target, reply });
  }).finally(() => void offerUndo(decided));
}
