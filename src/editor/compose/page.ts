import * as vscode from 'vscode';
import { listAllItems } from '../../client/pagination.ts';
import type { ComposeAction, ComposeModel, ComposeSeed } from '../../webview/compose/model.ts';
import type { Target } from '../shell/desk.ts';
import { DraftStorage } from '../shell/draft-storage.ts';
import type { Shell } from '../shell/feature.ts';
import { PagePanel } from '../shell/pages.ts';
import { formatTitle } from '../shell/prompts.ts';
import { openItem } from '../shell/targets.ts';

const EMPTY_SEED: ComposeSeed = { start: {}, artifacts: [], selections: [], findings: [] };
const SEEDS_KEY = 'compose seeds';

/** The form for a handoff from the person. What it links is kept here, and what is typed in the page. */
export class Composer {
  readonly #shell: Shell;
  readonly #storage: DraftStorage;
  readonly #page: PagePanel<ComposeModel, ComposeAction>;
  /** Shown once the page has cleared its draft, which it could not do from behind another tab. */
  #sentHandoff: Target | undefined;

  constructor(shell: Shell) {
    this.#shell = shell;
    this.#storage = new DraftStorage(shell.context);
    this.#page = new PagePanel(shell, {
      name: 'compose',
      title: ({ title }) => title,
      keepsDrafts: true,
      load: (target) => this.#loadModel(target),
      handleAction: (action, target) => this.#handleAction(action, target),
    });
  }

  /** A form that is already open under this id keeps its text and gains the files. Links end with the form's tab. */
  async open(target: Target, overrides: Partial<ComposeSeed>): Promise<void> {
    if (!this.#page.hasTab) this.#storage.update(SEEDS_KEY, {});
    const seed = this.#getSeed(target);
    const artifacts = [...new Set([...seed.artifacts, ...(overrides.artifacts ?? [])])];
    const byName = new Map(
      [...seed.selections, ...(overrides.selections ?? [])].map((selection) => [selection.name, selection]),
    );
    this.#storeSeed(target, { ...seed, ...overrides, artifacts, selections: [...byName.values()] });
    this.#page.show(target, 'write');
  }

  #loadSeeds(): Record<string, ComposeSeed | undefined> {
    return this.#storage.get(SEEDS_KEY) ?? {};
  }

  #getSeed({ desk, id }: Target): ComposeSeed {
    return this.#loadSeeds()[`${id} ${desk.root}`] ?? EMPTY_SEED;
  }

  #storeSeed({ desk, id }: Target, seed: ComposeSeed | undefined): void {
    this.#storage.update(SEEDS_KEY, { ...this.#loadSeeds(), [`${id} ${desk.root}`]: seed });
  }

  async #loadModel(target: Target): Promise<ComposeModel> {
    const { client, isInUse } = target.desk;
    const [lanes, tasks] = await Promise.all([
      target.desk.listLaneNames(),
      isInUse ? listAllItems(client, 'tasks', { status: 'open' }) : [],
    ]);
    const seed = this.#getSeed(target);
    return {
      ...seed,
      title: seed.findings.length > 0 ? 'Hand Off to Fix' : 'New Handoff',
      worktree: vscode.Uri.file(client.worktree).fsPath,
      lanes,
      tasks: tasks.map(({ id, goal }) => ({ id, goal })),
    };
  }

  async #handleAction(action: ComposeAction, target: Target): Promise<void> {
    const { desk } = target;
    const seed = this.#getSeed(target);
    switch (action.type) {
      case 'link': {
        const defaultUri = vscode.Uri.file(desk.client.worktree);
        const files = await vscode.window.showOpenDialog({
          title: formatTitle('Link Files'),
          defaultUri,
          canSelectMany: true,
        });
        return this.open(target, { artifacts: files?.map(({ fsPath }) => fsPath) });
      }
      case 'unlink':
        return this.#storeSeed(target, {
          ...seed,
          artifacts: seed.artifacts.filter((artifact) => artifact !== action.artifact),
          selections: seed.selections.filter(({ id }) => id !== action.artifact),
        });
      case 'send': {
        const { to, task, withChanges, ...brief } = action.draft;
        const { items } = await desk.client.call('handoff_send', {
          ...brief,
          to: [to],
          task: task || undefined,
          changes: withChanges ? 'HEAD' : undefined,
          artifacts: [...seed.selections.map(({ id }) => id), ...seed.artifacts],
          context: seed.findings.map(({ id }) => id),
          follows: seed.follows,
        });
        desk.subscribeIfExists();
        this.#sentHandoff = items[0] && { desk, id: items[0].id };
        return;
      }
      case 'close': {
        const sent = this.#sentHandoff;
        this.#sentHandoff = undefined;
        this.#storeSeed(target, undefined);
        this.#page.close(target);
        if (sent) await openItem(this.#shell, sent);
      }
    }
  }
}
