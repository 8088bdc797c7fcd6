import * as vscode from 'vscode';
import type { Shell } from '../shell/feature.ts';

const SCHEME = 'handoff-desk-report';

/** Shows `text` in a read-only tab, and returns a function that closes it. `name` determines the language. */
export type ShowReport = (name: string, text: string) => Promise<() => Promise<unknown>>;

let showReport: ShowReport | undefined;

/** Every feature shares one provider, because the editor asks only one for a scheme's content. */
export function getReportViewer(shell: Shell): ShowReport {
  return (showReport ??= registerReportProvider(shell));
}

function registerReportProvider({ context }: Shell): ShowReport {
  const texts = new Map<string, string>();
  const provideTextDocumentContent = ({ query }: vscode.Uri) => texts.get(query) ?? 'Run the command again.';
  context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent }),
  );
  return async (name, text) => {
    // A new address each time, so that no earlier text is shown from the editor's cache.
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: String(Date.now()) });
    texts.set(uri.query, text);
    await vscode.window.showTextDocument(uri);
    const isReportTab = ({ input }: vscode.Tab) =>
      input instanceof vscode.TabInputText && input.uri.toString() === uri.toString();
    const { tabGroups } = vscode.window;
    return async () => tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs).filter(isReportTab));
  };
}
