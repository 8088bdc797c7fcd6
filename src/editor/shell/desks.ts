import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { DeskClient, DeskError, type DeskEvent } from '../../client/index.ts';
import { getErrorMessage } from '../../common/errors.ts';
import { runInDeskScope } from './desk-scope.ts';
import { Desk, type DeskListener } from './desk.ts';
import { askChoice } from './prompts.ts';

export interface DeskChange {
  desk: Desk;
  /** Without an event, anything may have changed. */
  event?: DeskEvent;
}

export const getTeamTokenKey = (root: string): string => `team-token ${root}`;

/** The desks of the workspace's folders. Folders in one repository, or in its worktrees, share one. */
export class Desks {
  readonly #changeEmitter = new vscode.EventEmitter<DeskChange>();
  readonly onDidChange = this.#changeEmitter.event;
  readonly #presenceEmitter = new vscode.EventEmitter<Desk>();
  /** A lane started or stopped waiting, or made a call. */
  readonly onDidChangePresence = this.#presenceEmitter.event;
  readonly #program: string;
  readonly #log: vscode.LogOutputChannel;
  readonly #secrets: vscode.SecretStorage;
  readonly #listener: DeskListener;
  #byRoot = new Map<string, Desk>();
  #byFolder = new Map<vscode.WorkspaceFolder, Desk>();

  constructor(program: string, log: vscode.LogOutputChannel, secrets: vscode.SecretStorage) {
    this.#secrets = secrets;
    this.#program = program;
    this.#log = log;
    this.#listener = {
      onChange: (desk, event) => {
        if (event) log.debug(`${desk.name}: ${event.type} ${event.subject ?? ''} by ${event.actor}`);
        // Listeners serve every desk, so they must not inherit the scope of a command that caused the change.
        runInDeskScope(undefined, () => this.#changeEmitter.fire({ desk, event }));
      },
      onPresence: (desk) => this.#presenceEmitter.fire(desk),
      onFeedState: (desk, feed) => {
        if (feed.state === 'failed') log.error(`${desk.name}: ${feed.message}`);
        else if (feed.state === 'reconnecting') log.warn(`${desk.name}: the host has gone; reconnecting.`);
        else if (desk.client.team) log.info(`${desk.name}: connected to ${desk.client.team.urls[0]}`);
        else log.info(`${desk.name}: connected. The host's own log is ${desk.client.logFile}`);
      },
    };
  }

  get all(): Desk[] {
    return [...this.#byRoot.values()];
  }

  /** The desks that exist on disk or on a team server. Reading the others would start a host needlessly. */
  get inUse(): Desk[] {
    return this.all.filter((desk) => desk.isInUse);
  }

  /** Each workspace folder on disk, with its desk. */
  get folders(): ReadonlyMap<vscode.WorkspaceFolder, Desk> {
    return this.#byFolder;
  }

  requireByRoot(root: string): Desk {
    const desk = this.#byRoot.get(root);
    if (!desk) throw new DeskError('not_found', `${root} is not open in this window.`);
    return desk;
  }

  findByFile(file: vscode.Uri): Desk | undefined {
    const folder = vscode.workspace.getWorkspaceFolder(file);
    return folder && this.#byFolder.get(folder);
  }

  /** The desk for a command that was given none. It asks only when there are several. */
  async pick(title: string): Promise<Desk> {
    const [first, second] = this.all;
    if (!first) throw new DeskError('invalid', 'Open a folder first. A desk belongs to a repository.');
    if (!second) return first;
    return askChoice(
      title,
      this.all.map((desk) => ({ label: desk.name, description: desk.root, value: desk })),
    );
  }

  /** Brings the desks into line with the workspace's folders. It waits for no host. */
  syncFolders(): void {
    const previousDesks = this.#byRoot;
    this.#byRoot = new Map();
    this.#byFolder = new Map();
    for (const folder of vscode.workspace.workspaceFolders ?? []) {
      if (folder.uri.scheme !== 'file') continue;
      try {
        const cwd = folder.uri.fsPath;
        const client: DeskClient = new DeskClient({
          cwd,
          role: 'person',
          program: this.#program,
          caller: { via: 'editor' },
          readStoredToken: () => this.#secrets.get(getTeamTokenKey(client.root)),
        });
        const existing = this.#byRoot.get(client.root) ?? previousDesks.get(client.root);
        const desk = existing ?? new Desk(client, this.#listener);
        this.#byRoot.set(desk.root, desk);
        this.#byFolder.set(folder, desk);
        if (!existing) desk.start();
      } catch (error) {
        this.#log.error(`${folder.name}: ${getErrorMessage(error)}`);
      }
    }
    this.#nameDesks();
    for (const desk of previousDesks.values()) {
      if (!this.#byRoot.has(desk.root)) desk.dispose();
      desk.invalidate();
    }
  }

  /** Names each desk after its first workspace folder. Equal names gain the parent directory, or else the path. */
  #nameDesks(): void {
    const folders = [...this.#byFolder].filter(
      ([, desk], index, all) => all.findIndex(([, other]) => other === desk) === index,
    );
    const formats = [
      ({ name }: vscode.WorkspaceFolder) => name,
      ({ name, uri }: vscode.WorkspaceFolder) => `${name} (${basename(dirname(uri.fsPath))})`,
    ];
    for (const [folder, desk] of folders) {
      const format = formats.find((candidate) =>
        folders.every(([other]) => other === folder || candidate(other) !== candidate(folder)),
      );
      desk.name = format?.(folder) ?? `${folder.name} (${folder.uri.fsPath})`;
      desk.qualifier = folders.length > 1 ? desk.name : undefined;
    }
  }

  dispose(): void {
    for (const desk of this.all) desk.dispose();
  }
}
