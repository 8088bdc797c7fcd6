import * as vscode from 'vscode';
import { coalesceCalls } from '../shell/coalesce.ts';
import { showError } from '../shell/commands.ts';
import type { Desk } from '../shell/desk.ts';
import type { DeskChange } from '../shell/desks.ts';
import type { Shell } from '../shell/feature.ts';
import type { AgentStart } from './agent-start.ts';
import { getLanePreferences, setLanePreference } from './lane-preferences.ts';
import type { Starter } from './starters.ts';
import { renameTerminalLane } from './terminals.ts';

const getMaxRunningAgents = () =>
  vscode.workspace.getConfiguration('handoffDesk').get('agents.maxRunning', 3);

/** Starts agents without a click: for lanes that start automatically, and for handoffs whose dependencies are done. */
export class Dispatcher {
  readonly #shell: Shell;
  readonly #deferredStarts = new Map<AgentStart & { id: string }, Starter>();
  /** Started and not yet taken. An agent that fails to start must not be started again and again. */
  readonly #attemptedIds = new Map<Desk, Set<string>>();
  readonly #dispatch: () => void;

  constructor(shell: Shell) {
    this.#shell = shell;
    this.#dispatch = coalesceCalls(() => this.#startDueAgents(), shell.log);
    shell.context.subscriptions.push(shell.desks.onDidChange((change) => this.#onChange(change)));
  }

  startWhenReady(start: AgentStart & { id: string }, starter: Starter): void {
    this.#deferredStarts.set(start, starter);
    this.#dispatch();
  }

  /** The person has closed this handoff's terminal, or its agent has ended. */
  markAttempted(desk: Desk, id: string): void {
    this.#getAttemptedIds(desk).add(id);
  }

  #getAttemptedIds(desk: Desk): Set<string> {
    const attemptedIds = this.#attemptedIds.get(desk) ?? new Set();
    this.#attemptedIds.set(desk, attemptedIds);
    return attemptedIds;
  }

  #onChange({ desk, event }: DeskChange): void {
    const { type = '', subject, data } = event ?? {};
    if (subject && /^handoff\.(accepted|rebriefed|taken)/.test(type))
      this.#getAttemptedIds(desk).delete(subject);
    if (subject && data?.formerName) void this.#renameLane(desk, data.formerName, subject);
    if (!event || /^(handoff|reservation|lane|desk)\./.test(type)) this.#dispatch();
  }

  async #renameLane(desk: Desk, oldName: string, name: string): Promise<void> {
    renameTerminalLane(this.#shell, desk, oldName, name);
    const preference = getLanePreferences(this.#shell, desk).get(oldName);
    if (!preference) return;
    await setLanePreference(this.#shell, desk, oldName);
    await setLanePreference(this.#shell, desk, name, preference);
  }

  async #startAgent(start: AgentStart & { id: string }, starter: Starter): Promise<void> {
    this.markAttempted(start.desk, start.id);
    const { startReservedAgent } = await import('./agent-start.ts');
    await startReservedAgent(this.#shell, start, starter, true).catch(
      (error) => void showError(this.#shell, error),
    );
  }

  async #startDueAgents(): Promise<void> {
    for (const [start, starter] of this.#deferredStarts) {
      const { status, to, waitingFor } = await start.desk.client.get('handoffs', start.id);
      const isStillAssigned = status === 'accepted' && to === start.lane;
      if (isStillAssigned && waitingFor.length > 0) continue;
      this.#deferredStarts.delete(start);
      if (isStillAssigned) await this.#startAgent(start, starter);
    }
    for (const desk of this.#shell.desks.inUse) {
      for (const [lane, { starter, startsByItself }] of getLanePreferences(this.#shell, desk))
        if (startsByItself) await this.#startNextHandoff(desk, lane, starter);
    }
  }

  async #startNextHandoff(desk: Desk, lane: string, starter: Starter): Promise<void> {
    const { isTerminalStarter } = await import('./agent-start.ts');
    const { id } = await desk.client.call('reserve_next', {
      name: lane,
      limit: getMaxRunningAgents(),
      except: [...this.#getAttemptedIds(desk)].slice(-100),
      newConnection: isTerminalStarter(starter),
    });
    // The reservation emits an event, which runs this again for the next handoff.
    if (id !== null) await this.#startAgent({ desk, lane, id }, starter);
  }
}
