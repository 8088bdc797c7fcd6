import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import type {
  MessageFromPage,
  PageAddress,
  PageState,
  MessageToPage,
} from '../../webview/shared/messages.ts';
import { coalesceCalls } from './coalesce.ts';
import { runInDeskScope, prefixDeskName } from './desk-scope.ts';
import type { Target } from './desk.ts';
import { DraftStorage } from './draft-storage.ts';
import type { Shell } from './feature.ts';
import { getSeenRevision, setSeenRevision } from './seen-revisions.ts';
import { sanitizeLine } from './text.ts';

export interface PageType<Model, Action> {
  /** The directory under src/webview. The manifest needs `onWebviewPanel:handoffDesk.NAME`. */
  name: string;
  title(model: Model): string;
  /** Runs again whenever the desk changes while the page is on screen. */
  load(target: Target): Promise<Model>;
  /** For a costly `load`: how long to leave between the runs that a busy desk causes. */
  pauseMs?: number;
  /** Whether what the person has typed also outlives closing the tab. */
  keepsDrafts?: boolean;
  /** What this throws is shown on the page. */
  handleAction(action: Action, target: Target): Promise<unknown>;
}

function renderPageHtml(webview: vscode.Webview, directory: vscode.Uri, name: string): string {
  const nonce = randomUUID();
  const getResourceUri = (file: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(directory, file)).toString();
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}`;
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${getResourceUri(`${name}.css`)}">
</head><body><script nonce="${nonce}" src="${getResourceUri(`${name}.js`)}"></script></body></html>`;
}

function toFailureMessage(address: PageAddress, error: unknown): MessageToPage<never> {
  const { id } = address;
  if (!(error instanceof DeskError && error.id === id))
    return { type: 'failed', address, error: getErrorMessage(error) };
  return { type: 'gone', address, error: `${id} is no longer on this desk. It was archived or deleted.` };
}

/** One webview panel for a type of page. Showing another item reuses it, as a preview tab does. */
export class PagePanel<Model, Action> {
  readonly #shell: Shell;
  readonly #type: PageType<Model, Action>;
  readonly #viewType: string;
  /** For a page that shows more than the desk holds. */
  readonly refresh: () => void;
  #panel: vscode.WebviewPanel | undefined;
  #address: PageAddress | undefined;
  #isListening = false;
  #intent: string | undefined;
  #lastSent = '';

  constructor(shell: Shell, type: PageType<Model, Action>) {
    this.#shell = shell;
    this.#type = type;
    this.#viewType = `handoffDesk.${type.name}`;
    this.refresh = coalesceCalls(() => this.#sendModel(), shell.log);
    shell.context.subscriptions.push(
      shell.desks.onDidChange(
        type.pauseMs ? coalesceCalls(async () => this.refresh(), shell.log, type.pauseMs) : this.refresh,
      ),
      vscode.window.registerWebviewPanelSerializer(this.#viewType, {
        deserializeWebviewPanel: async (panel, state: PageState | undefined) => {
          // A restored tab is deserialized only when it is first shown, and by then a newer panel may have replaced it.
          if (this.#panel || !state?.address) {
            panel.dispose();
            this.#panel?.reveal();
            return;
          }
          this.#address = state.address;
          this.#attachPanel(panel);
        },
      }),
    );
  }

  /** `intent` tells the page what the person came to do. Without one, the keyboard stays where it is. */
  show({ desk, id }: Target, intent?: string): void {
    const preserveFocus = intent === undefined;
    this.#intent = intent;
    this.#address = { desk: desk.root, id };
    if (this.#panel) this.#panel.reveal(undefined, preserveFocus);
    else {
      const showOptions = { viewColumn: vscode.ViewColumn.Active, preserveFocus };
      this.#attachPanel(
        vscode.window.createWebviewPanel(this.#viewType, id, showOptions, { enableFindWidget: true }),
      );
    }
    this.refresh();
  }

  /** Closes the panel if it shows this item, which is gone. */
  close({ desk, id }: Target): void {
    if (this.#address?.desk === desk.root && this.#address.id === id) this.#panel?.dispose();
  }

  /** What the page shows, while it is on screen. */
  get visibleTarget(): Target | undefined {
    return this.#address && this.#panel?.visible ? this.#findTarget(this.#address) : undefined;
  }

  /** Whether the page has a tab, even one that a reload restored and that has not been shown since. */
  get hasTab(): boolean {
    const isOwnTab = ({ input }: vscode.Tab) =>
      input instanceof vscode.TabInputWebview && input.viewType.endsWith(this.#viewType);
    return this.#panel !== undefined || vscode.window.tabGroups.all.some(({ tabs }) => tabs.some(isOwnTab));
  }

  #findTarget(address: PageAddress): Target | undefined {
    const desk = this.#shell.desks.all.find(({ root }) => root === address.desk);
    return desk && { desk, id: address.id };
  }

  #attachPanel(panel: vscode.WebviewPanel): void {
    const { extensionUri } = this.#shell.context;
    const directory = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
    this.#panel = panel;
    panel.iconPath = vscode.Uri.joinPath(extensionUri, 'media', 'icon.png');
    panel.webview.options = { enableScripts: true, localResourceRoots: [directory] };
    panel.webview.html = renderPageHtml(panel.webview, directory, this.#type.name);
    panel.webview.onDidReceiveMessage((message: MessageFromPage<Action>) => this.#handleMessage(message));
    this.#isListening = false;
    panel.onDidChangeViewState(() => {
      // A hidden page is unloaded, and says that it is ready when it is shown again.
      if (!panel.visible) this.#isListening = false;
    });
    panel.onDidDispose(() => (this.#panel = undefined));
  }

  async #requireTarget({ desk, id }: PageAddress): Promise<Target> {
    return { desk: this.#shell.desks.requireByRoot(desk), id };
  }

  async #handleMessage(message: MessageFromPage<Action>): Promise<void> {
    const memory = this.#type.keepsDrafts ? new DraftStorage(this.#shell.context) : undefined;
    if (message.type === 'drafts') return memory?.update(`${this.#viewType} drafts`, message.drafts);
    if (message.type === 'seen') {
      const target = this.#findTarget(message.address);
      return target && setSeenRevision(target, message.revision);
    }
    if (message.type === 'ready') {
      if (memory) this.#postMessage({ type: 'drafts', drafts: memory.get(`${this.#viewType} drafts`) });
      this.#isListening = true;
      this.#lastSent = '';
    } else {
      let error: string | undefined;
      try {
        const target = await this.#requireTarget(message.address);
        await runInDeskScope(target, () => this.#type.handleAction(message.action, target));
      } catch (cause) {
        error = cause instanceof vscode.CancellationError ? '' : getErrorMessage(cause);
      }
      this.#postMessage({ type: 'done', request: message.request, error });
    }
    this.refresh();
  }

  async #sendModel(): Promise<void> {
    const address = this.#address;
    if (!this.#panel || !this.#isListening || !address) return;
    const target = this.#findTarget(address);
    const context = { deskName: target?.desk.qualifier, seenRevision: target && getSeenRevision(target) };
    const message = await this.#requireTarget(address)
      .then((resolved) => this.#type.load(resolved))
      .then(
        (model): MessageToPage<Model> => ({
          type: 'model',
          address,
          model,
          intent: this.#intent,
          ...context,
        }),
        (error): MessageToPage<Model> => toFailureMessage(address, error),
      );
    const text = JSON.stringify(message);
    if (!this.#panel || address !== this.#address || text === this.#lastSent) return;
    this.#lastSent = text;
    this.#intent = undefined;
    const title = message.type === 'model' ? sanitizeLine(this.#type.title(message.model), 40) : address.id;
    this.#panel.title = target ? prefixDeskName(title, target.desk) : title;
    this.#postMessage(message);
  }

  #postMessage(message: MessageToPage<Model>): void {
    void this.#panel?.webview.postMessage(message);
  }
}
