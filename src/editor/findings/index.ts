import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { DeskError } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { findAnchoredLine } from '../../common/anchor.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import { runCommand, setContext } from '../shell/commands.ts';
import { decideTargets } from '../shell/decisions.ts';
import type { Target } from '../shell/desk.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { findLiveFileUri, splitDocumentLines, showLines } from '../shell/files.ts';
import type { MenuTag } from '../shell/menu-tags.ts';
import {
  requireAnswer,
  askChoice,
  askText,
  formatTitle,
  sanitizeChoice,
  showMessage,
} from '../shell/prompts.ts';
import { filterSelection, resolveUsedDesk } from '../shell/targets.ts';
import type { TreeNode } from '../shell/tree-row.ts';
import { DeskTree } from '../shell/tree.ts';
import { FindingAnnotations } from './annotations.ts';
import { DocumentMarks } from './document-marks.ts';
import { loadFindingGroups, type FindingGrouping } from './tree-items.ts';

const GROUPING_KEY = 'findingsGrouping';

async function openFinding(annotations: FindingAnnotations, target: Target): Promise<void> {
  const { desk, id } = target;
  const { file, worktree, line, anchor, title, detail } = await desk.client.get('findings', id);
  if (!file) return showMessage(joinLabels(`${id} ${title}`, detail));
  const uri = findLiveFileUri(desk, worktree, file);
  if (!uri || !existsSync(uri.fsPath)) return showMessage(`${id} is about ${file}, which no longer exists.`);
  const lines = splitDocumentLines((await vscode.workspace.openTextDocument(uri)).getText());
  const previousLine = line && (annotations.findPosition(target)?.line ?? line);
  await showLines(
    uri,
    (previousLine && anchor && findAnchoredLine(lines, anchor, previousLine)) || previousLine,
  );
  annotations.reveal(target);
}

/** A command comes from a row, or from the title of a thread. */
function resolveFindingTargets(tag: MenuTag, clicked: Target, selection?: TreeNode[]): Target[] {
  return filterSelection([tag], DocumentMarks.targets.get(clicked) ?? clicked, selection);
}

async function pickFindings(shell: Shell): Promise<Target[]> {
  const desk = await resolveUsedDesk(shell, 'Hand Off to Fix');
  const items = await listAllItems(desk.client, 'findings', { status: 'open' });
  if (items.length === 0) throw new DeskError('not_found', 'No finding is open.');
  const choices = items.map(({ id, title, severity, file }) =>
    sanitizeChoice({ id, label: title, description: joinLabels(id, severity, file) }),
  );
  const options = {
    title: formatTitle('Hand Off to Fix'),
    canPickMany: true,
    matchOnDescription: true,
  } as const;
  return requireAnswer(await vscode.window.showQuickPick(choices, options)).map(({ id }) => ({ desk, id }));
}

function setFindingStatus(targets: Target[], status: string, note?: string): Promise<void> {
  return decideTargets(targets, ({ desk, id }) => desk.client.reply('update', { id, status, note }));
}

/** The Findings view, and the findings in the code. */
export const registerFindings: Feature = (shell) => {
  const storage = shell.context.workspaceState;
  const getGrouping = () => storage.get<FindingGrouping>(GROUPING_KEY, 'severity');
  const tree = new DeskTree(shell, 'findings', (desk) =>
    loadFindingGroups(desk, getGrouping(), (id) => annotations.findPosition({ desk, id })),
  );
  const annotations: FindingAnnotations = new FindingAnnotations(shell, tree.refresh);
  async function setGrouping(nextGrouping: FindingGrouping): Promise<void> {
    await storage.update(GROUPING_KEY, nextGrouping);
    setContext(GROUPING_KEY, nextGrouping);
    tree.refresh();
  }
  setContext(GROUPING_KEY, getGrouping());
  shell.openers.set('F', (target) => openFinding(annotations, target));

  return {
    groupFindingsByFile: () => setGrouping('file'),
    groupFindingsBySeverity: () => setGrouping('severity'),
    resolveFinding: (clicked: Target, selection?: TreeNode[]) =>
      setFindingStatus(resolveFindingTargets('finding:resolve', clicked, selection), 'verified'),
    reopenFinding: (clicked: Target, selection?: TreeNode[]) =>
      setFindingStatus(resolveFindingTargets('finding:reopen', clicked, selection), 'reopened'),

    async replyToFinding({ thread, text }: vscode.CommentReply) {
      const target = DocumentMarks.targets.get(thread);
      if (target) await setFindingStatus([target], 'reply', text);
    },

    async handOffToFix(clicked?: Target, selection?: TreeNode[]) {
      const targets = clicked
        ? resolveFindingTargets('finding:fix', clicked, selection)
        : await pickFindings(shell);
      const [first] = targets;
      if (targets.some(({ desk }) => desk !== first?.desk))
        throw new DeskError('invalid', 'Select findings of one repository.');
      if (first)
        await runCommand(
          'handOffFindings',
          first.desk,
          targets.map(({ id }) => id),
        );
    },

    async dismissFinding(clicked: Target, selection?: TreeNode[]) {
      const targets = resolveFindingTargets('finding:dismiss', clicked, selection);
      const title = `Dismiss ${targets.map(({ id }) => id).join(', ')}`;
      const status = await askChoice(title, [
        { label: "Won't fix", description: 'it is wrong, or not worth the change', value: 'wont_fix' },
        { label: 'Defer', description: 'it is right, but not for now', value: 'deferred' },
      ]);
      const note = await askText({
        title,
        prompt: 'Why? The reporter reads this. You may leave it empty.',
        optional: true,
      });
      await setFindingStatus(targets, status, note || undefined);
    },
  };
};
