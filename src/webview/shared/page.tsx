/// <reference types="vscode-webview" />
import '@vscode/codicons/dist/codicon.css';
import './base.css';
import './layout.css';
import { type ComponentType, render } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { Icon, Notice } from './controls.tsx';
import type { MessageFromPage, PageAddress, PageContext, PageState, MessageToPage } from './messages.ts';

const editor = acquireVsCodeApi<PageState>();
const saveState = (change: PageState) => editor.setState({ ...editor.getState(), ...change });
const getAddressKey = (address: PageAddress | undefined) => `${address?.id} ${address?.desk}`;

let context: PageContext = {};

export interface PageProps<Model, Action> {
  model: Model;
  /** What the person opened the page to do. Each time it is a new object. */
  intent?: { name: string };
  /** Asks the extension to do something. Resolves to whether it worked; a refusal is shown on the page. */
  dispatch: (action: Action) => Promise<boolean>;
}

/** State that belongs to the item on show, and outlives a reload or a visit to another item. */
export function useDraft<Draft>(name: string): [Draft | undefined, (draft: Draft | undefined) => void] {
  const [key] = useState(`${name} ${getAddressKey(editor.getState()?.address)}`);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Only this hook stores a value under `key`.
  const [draft, setDraft] = useState(editor.getState()?.drafts?.[key] as Draft | undefined);
  return [
    draft,
    (next) => {
      const drafts = { ...editor.getState()?.drafts, [key]: next };
      saveState({ drafts });
      editor.postMessage({ type: 'drafts', drafts });
      setDraft(next);
    },
  ];
}

/**
 * Holds a decision on `revision` if the person has seen only an earlier one, until they call for the change with
 * `release`. While no decision `isAwaited`, any revision on screen counts as seen.
 */
export function useRevisionHold(revision: number, isAwaited = true) {
  const [seenRevision = revision, setSeenRevision] = useState(context.seenRevision);
  const isHeld = isAwaited && revision > seenRevision;
  useLayoutEffect(() => {
    if (isHeld) return;
    setSeenRevision(revision);
    editor.postMessage({ type: 'seen', address: editor.getState()?.address, revision });
  }, [isHeld, revision]);
  return { isHeld, release: () => setSeenRevision(revision) };
}

/** Draws `Page` from each model that the extension sends. */
export function startPage<Model, Action>(Page: ComponentType<PageProps<Model, Action>>): void {
  const postMessage = (message: MessageFromPage<Action>) => editor.postMessage(message);
  const pendingRequests = new Map<number, (succeeded: boolean) => void>();
  let requestCount = 0;
  let current: { address: PageAddress; model?: Model; intent?: { name: string } } | undefined;
  let actionError: string | undefined;
  let loadError: string | undefined;

  // A picker or a dialog takes the focus, and then the action waits for the person, not the person for it.
  const updateProgress = () =>
    document.body.classList.toggle('waiting', !current || (pendingRequests.size > 0 && document.hasFocus()));
  for (const eventName of ['focus', 'blur']) window.addEventListener(eventName, updateProgress);

  function renderPage(): void {
    updateProgress();
    if (!current) return;
    const { address, model, intent } = current;
    const dispatch = (action: Action) =>
      new Promise<boolean>((resolve) => {
        pendingRequests.set(++requestCount, resolve);
        postMessage({ type: 'action', request: requestCount, address, action });
        updateProgress();
      });
    const error = loadError ?? actionError;
    render(
      <>
        {context.deskName && (
          <div class="desk-name muted">
            <Icon name="repo" /> {context.deskName}
          </div>
        )}
        {model !== undefined && (
          <Page key={getAddressKey(address)} model={model} intent={intent} dispatch={dispatch} />
        )}
        {error && (
          <div class="page-error">
            <Notice kind="error">{error}</Notice>
          </div>
        )}
      </>,
      document.body,
    );
  }

  window.addEventListener('message', ({ data: message }: MessageEvent<MessageToPage<Model>>) => {
    if (message.type === 'drafts') saveState({ drafts: message.drafts });
    else if (message.type === 'done') {
      actionError = message.error;
      pendingRequests.get(message.request)?.(message.error === undefined);
      pendingRequests.delete(message.request);
    } else {
      if (!current || getAddressKey(current.address) !== getAddressKey(message.address)) {
        if (current) window.scrollTo(0, 0);
        current = { address: message.address };
        actionError = undefined;
        saveState({ address: message.address });
      }
      context =
        message.type === 'model' ? { deskName: message.deskName, seenRevision: message.seenRevision } : {};
      if (message.type === 'model') current.model = message.model;
      if (message.type === 'model' && message.intent) current.intent = { name: message.intent };
      if (message.type === 'gone') current.model = undefined;
      loadError = message.type === 'model' ? undefined : message.error;
    }
    renderPage();
  });
  postMessage({ type: 'ready' });
  renderPage();
}
