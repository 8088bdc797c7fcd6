import * as vscode from 'vscode';
import type { FindingRow, Severity } from '../../client/index.ts';
import { isOpenFinding } from '../../protocol/statuses.ts';
import { joinLabels, formatFindingStatus, formatActorName } from '../../webview/shared/labels.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { escapeMarkdown, sanitizeLine } from '../shell/text.ts';

const MAX_COMMENT_LENGTH = 8000;

const SEVERITIES: Record<Severity, vscode.DiagnosticSeverity> = {
  high: vscode.DiagnosticSeverity.Error,
  medium: vscode.DiagnosticSeverity.Warning,
  low: vscode.DiagnosticSeverity.Information,
};

const escapeText = (text: string) => escapeMarkdown(text, MAX_COMMENT_LENGTH);

function createComment(
  author: string,
  createdAt: number,
  label: string | undefined,
  ...paragraphs: (string | false | null)[]
) {
  return {
    author: { name: formatActorName(author, 'You') },
    label,
    body: new vscode.MarkdownString(paragraphs.filter(Boolean).join('\n\n')),
    mode: vscode.CommentMode.Preview,
    timestamp: new Date(createdAt),
  };
}

export function renderFindingThread(
  thread: vscode.CommentThread,
  finding: FindingRow,
  isOutdated: boolean,
): void {
  const { id, severity, status, title, detail, fix, anchor, replies, fixCommit } = finding;
  const lastFix = replies.findLast((reply) => reply.status === 'fixed');
  thread.label = joinLabels(id, severity, formatFindingStatus(status), isOutdated && 'outdated');
  thread.contextValue = toMenuTags('finding', finding.allowedActions).join(' ');
  // A fix still has to be verified, and the editor folds a resolved thread away.
  thread.state =
    vscode.CommentThreadState[isOpenFinding(status) || status === 'fixed' ? 'Unresolved' : 'Resolved'];
  thread.comments = [
    createComment(
      finding.reporter,
      finding.createdAt,
      isOutdated ? 'Outdated' : undefined,
      `**${escapeText(title)}**`,
      detail && escapeText(detail),
      fix && `Suggested fix: ${escapeText(fix)}`,
      isOutdated && anchor && `The line was:\n> ${escapeText(anchor.text)}`,
    ),
    ...replies.map((reply) =>
      createComment(
        reply.author,
        reply.createdAt,
        reply.status ? formatFindingStatus(reply.status) : undefined,
        reply.text ? escapeText(reply.text) : reply.status && `Marked ${formatFindingStatus(reply.status)}.`,
        reply === lastFix && fixCommit && `At commit ${escapeText(fixCommit.slice(0, 10))}`,
      ),
    ),
  ];
}

export function createDiagnostic(
  finding: FindingRow,
  line: number,
  text: string,
  isOutdated: boolean,
): vscode.Diagnostic {
  const range = new vscode.Range(line - 1, text.length - text.trimStart().length, line - 1, text.length);
  const message = `${sanitizeLine(finding.title, 300)}${isOutdated ? ' (outdated)' : ''}`;
  const problem = new vscode.Diagnostic(range, message, SEVERITIES[finding.severity]);
  problem.source = formatActorName(finding.reporter);
  problem.code = finding.id;
  return problem;
}
