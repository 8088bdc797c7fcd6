// A reload keeps only a terminal's process and its name, so its owner is stored under both. The name alone
// identifies nothing: two repositories, or a terminal of the person's own, can have the same.
import * as vscode from 'vscode';
import { joinLabels } from '../../webview/shared/labels.ts';
import type { Desk } from '../shell/desk.ts';
import { DraftStorage } from '../shell/draft-storage.ts';
import type { Shell } from '../shell/feature.ts';
import type { AgentStart } from './agent-start.ts';

interface TerminalRecord {
  /** The desk's root. */
  root: string;
  lane: string;
  id: string | undefined;
  name: string;
  processId?: number;
}

const STORAGE_KEY = 'agents.terminals';
/** Terminals that end with the window leave their records behind. */
const MAX_RECORDS = 200;

let records: TerminalRecord[] = [];
const ownRecords = new WeakMap<vscode.Terminal, TerminalRecord>();
const processIds = new WeakMap<vscode.Terminal, number>();

// Not in `workspaceState`, which loses its latest changes in a reload.
const saveRecords = ({ context }: Shell) => new DraftStorage(context).update(STORAGE_KEY, records);

function findRecord(terminal: vscode.Terminal): TerminalRecord | undefined {
  const processId = processIds.get(terminal);
  const record =
    ownRecords.get(terminal) ??
    records.find(
      (candidate) => processId && candidate.processId === processId && candidate.name === terminal.name,
    );
  if (record) ownRecords.set(terminal, record);
  return record;
}

export function formatTerminalName({ desk, lane, id }: AgentStart, agentTitle: string): string {
  return joinLabels(lane, id, agentTitle, desk.qualifier);
}

/** Records that `terminal`, which was just created, runs the agent of `start`. */
export function registerTerminal(terminal: vscode.Terminal, { desk, lane, id }: AgentStart): void {
  const record = { root: desk.root, lane, id, name: terminal.name };
  records = [...records, record].slice(-MAX_RECORDS);
  ownRecords.set(terminal, record);
}

export function findTerminalOwner({ desks }: Shell, terminal: vscode.Terminal): AgentStart | undefined {
  const record = findRecord(terminal);
  const desk = desks.all.find(({ root }) => root === record?.root);
  return record && desk && { desk, lane: record.lane, id: record.id };
}

export function renameTerminalLane(shell: Shell, desk: Desk, oldName: string, newName: string): void {
  for (const record of records)
    if (record.root === desk.root && record.lane === oldName) record.lane = newName;
  saveRecords(shell);
}

/** Stores each agent's terminal by its process, and finds those that a reload has kept. */
export function trackTerminals(shell: Shell): void {
  records = new DraftStorage(shell.context).get<TerminalRecord[]>(STORAGE_KEY) ?? [];
  async function identifyTerminal(terminal: vscode.Terminal): Promise<void> {
    const processId = await terminal.processId;
    if (processId) processIds.set(terminal, processId);
    const record = findRecord(terminal);
    if (!record) return;
    record.processId = processId;
    saveRecords(shell);
    findTerminalOwner(shell, terminal)?.desk.invalidate();
  }
  function deleteRecord(terminal: vscode.Terminal): void {
    const record = findRecord(terminal);
    if (!record || terminal.exitStatus?.reason === vscode.TerminalExitReason.Shutdown) return;
    records = records.filter((candidate) => candidate !== record);
    saveRecords(shell);
  }
  for (const terminal of vscode.window.terminals) void identifyTerminal(terminal);
  shell.context.subscriptions.push(
    vscode.window.onDidOpenTerminal(identifyTerminal),
    vscode.window.onDidCloseTerminal(deleteRecord),
  );
}

/** The lane's terminals that are still open, the oldest first. */
export function listLaneTerminals(shell: Shell, desk: Desk, lane: string): vscode.Terminal[] {
  return vscode.window.terminals.filter((terminal) => {
    const owner = findTerminalOwner(shell, terminal);
    return owner?.desk === desk && owner.lane === lane;
  });
}

export const findLaneTerminal = (shell: Shell, desk: Desk, lane: string): vscode.Terminal | undefined =>
  listLaneTerminals(shell, desk, lane).at(-1);
