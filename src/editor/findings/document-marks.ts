import { readFile, stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import type { FindingRow } from '../../client/index.ts';
import { findAnchoredLine, findAnchorGap } from '../../common/anchor.ts';
import { isOpenFinding } from '../../protocol/statuses.ts';
import type { Desk, Target } from '../shell/desk.ts';
import { splitDocumentLines } from '../shell/files.ts';
import { renderFindingThread, createDiagnostic } from './thread.ts';

const MAX_FILE_BYTES = 8 * 2 ** 20;

export interface DeskFinding {
  desk: Desk;
  finding: FindingRow;
}

export interface FindingPosition {
  line: number;
  isOutdated: boolean;
}

interface Mark extends FindingPosition {
  thread: vscode.CommentThread;
  drawn?: string;
}

async function readCurrentLines(uri: vscode.Uri): Promise<string[] | undefined> {
  const openDocument = vscode.workspace.textDocuments.find(
    (document) => document.uri.toString() === uri.toString(),
  );
  // The editor reloads a file that changed on disk only once it is shown again.
  if (openDocument && (openDocument.isDirty || uri.scheme !== 'file'))
    return splitDocumentLines(openDocument.getText());
  const file = await stat(uri.fsPath).catch(() => undefined);
  if (!file?.isFile() || file.size >= MAX_FILE_BYTES) return undefined;
  const { decodeText } = await import('../../common/decode.ts');
  return splitDocumentLines(decodeText(await readFile(uri.fsPath)));
}

const getMarkKey = ({ desk, id }: Target) => `${id} ${desk.root}`;

/** The threads and problems of one document. */
export class DocumentMarks {
  static readonly targets = new WeakMap<object, Target>();
  readonly uri: vscode.Uri;
  isStale = true;
  #findings: DeskFinding[] = [];
  #signature = '';
  #marks = new Map<string, Mark>();

  constructor(uri: vscode.Uri) {
    this.uri = uri;
  }

  setFindings(findings: DeskFinding[]): void {
    const signature = JSON.stringify(findings.map(({ finding }) => finding));
    this.isStale ||= signature !== this.#signature;
    this.#signature = signature;
    this.#findings = findings;
  }

  findMark(target: Target): Mark | undefined {
    return this.#marks.get(getMarkKey(target));
  }

  async render(controller: vscode.CommentController, problems: vscode.DiagnosticCollection): Promise<void> {
    this.isStale = false;
    const lines = await readCurrentLines(this.uri).catch(() => undefined);
    const isLive = this.uri.scheme === 'file';
    const previousMarks = this.#marks;
    const diagnostics: vscode.Diagnostic[] = [];
    this.#marks = new Map();
    for (const { desk, finding } of this.#findings) {
      const target = { desk, id: finding.id };
      const existing = previousMarks.get(getMarkKey(target));
      const previousLine = existing?.line ?? finding.line ?? 1;
      const currentLine =
        lines && (finding.anchor ? findAnchoredLine(lines, finding.anchor, previousLine) : previousLine);
      const nearestLine =
        currentLine ??
        (lines && finding.anchor && findAnchorGap(lines, finding.anchor, previousLine)) ??
        previousLine;
      const [line, isOutdated] = [
        Math.min(nearestLine, lines?.length ?? previousLine),
        currentLine === undefined,
      ];
      const range = new vscode.Range(line - 1, 0, line - 1, 0);
      const thread = existing?.thread ?? controller.createCommentThread(this.uri, range, []);
      // In a working file an open thread would be in the way of typing.
      if (!existing && !isLive) thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
      if (existing && existing.line !== line) thread.range = range;
      const drawn = JSON.stringify([finding, isOutdated]);
      if (drawn !== existing?.drawn) renderFindingThread(thread, finding, isOutdated);
      DocumentMarks.targets.set(thread, target);
      previousMarks.delete(getMarkKey(target));
      this.#marks.set(getMarkKey(target), { thread, line, isOutdated, drawn });
      if (isLive && lines && isOpenFinding(finding.status))
        diagnostics.push(createDiagnostic(finding, line, lines[line - 1] ?? '', isOutdated));
    }
    for (const { thread } of previousMarks.values()) thread.dispose();
    if (isLive) problems.set(this.uri, diagnostics.length > 0 ? diagnostics : undefined);
  }
}
