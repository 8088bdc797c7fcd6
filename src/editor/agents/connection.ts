import * as vscode from 'vscode';
import {
  type Agent,
  AGENTS,
  applyConnect,
  type AgentConnection,
  readAgentConnection,
  type ConnectOptions,
  describeSwitches,
  applyDisconnect,
  type ConnectOutcome,
  planConnect,
  planDisconnect,
  formatChangePreview,
  type ConnectTarget,
} from '../../agents/index.ts';
import { formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import type { Shell } from '../shell/feature.ts';
import { requireAnswer, showMessage } from '../shell/prompts.ts';
import { offerFirstPrompt, formatAgentTitles, watchFirstCalls } from './first-calls.ts';
import { listInstalledAgents, getConnectTarget } from './installed-agents.ts';
import type { ShowReport } from './reports.ts';

const CONNECT_TITLE = 'Connect Agents';

const STATE_LABELS: Record<AgentConnection['state'], string | undefined> = {
  disconnected: undefined,
  'restart-needed': 'restart needed',
  connected: 'connected',
  outdated: 'needs connecting again',
  disabled: 'turned off in its settings',
  unreadable: 'its config cannot be read',
};

type ConnectItem = vscode.QuickPickItem & { agent?: Agent; options?: ConnectOptions };

const PRE_APPROVE_ITEM: ConnectItem = {
  label: "Pre-approve the desk's tools",
  description: 'agents do not ask before each call; briefs still wait for you',
  options: { preApprove: true },
  picked: true,
};
const REPOSITORY_ITEMS: ConnectItem[] = [
  { label: 'Add a short section to AGENTS.md', options: { instructions: true } },
  {
    label: 'This repository only',
    description: "in files that you can commit, instead of each agent's user settings",
    options: { scope: 'project' },
  },
];

let firstCallWatcher: vscode.Disposable | undefined;

async function pickAgents(title: string, placeHolder: string, items: ConnectItem[]) {
  const picked = requireAnswer(
    await vscode.window.showQuickPick(items, { title, placeHolder, canPickMany: true }),
  );
  const agents = picked.flatMap(({ agent }) => agent ?? []);
  if (agents.length === 0) throw new DeskError('invalid', 'No agent was ticked, so nothing was changed.');
  return {
    agents,
    options: picked.reduce<ConnectOptions>((merged, item) => ({ ...merged, ...item.options }), {}),
  };
}

const formatWriteLabel = ({ changes }: ConnectOutcome) =>
  `Write these changes to ${formatCount(changes.length, 'file')}`;

/** Shows the diff of `plan` under a quick pick, which stays open while the user scrolls. */
async function pickWithPreview(
  showReport: ShowReport,
  title: string,
  plan: ConnectOutcome,
  items: ConnectItem[],
): Promise<ConnectItem> {
  // The quick pick covers the first lines.
  const padding = '\n'.repeat(3 * items.length);
  const closePreview = await showReport(`${title}.diff`, padding + formatChangePreview(plan.changes));
  const answer = await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true });
  await closePreview();
  return requireAnswer(answer);
}

async function confirmPlan(showReport: ShowReport, title: string, plan: ConnectOutcome): Promise<void> {
  if (plan.changes.length > 0)
    await pickWithPreview(showReport, title, plan, [{ label: formatWriteLabel(plan) }]);
}

const listAgentsWithoutProblems = (agents: Agent[], { problems }: ConnectOutcome) =>
  agents.filter((agent) => !problems.some((problem) => problem.agent === agent));

/** Shows an error for each skipped file, and returns the agents that had none. */
function reportProblems(agents: Agent[], outcome: ConnectOutcome): Agent[] {
  for (const { message } of outcome.problems) void vscode.window.showErrorMessage(message);
  return listAgentsWithoutProblems(agents, outcome);
}

async function listConnections(site: ConnectTarget) {
  return Promise.all(AGENTS.map(async (agent) => ({ agent, ...(await readAgentConnection(site, agent)) })));
}

async function pickSite(shell: Shell, title: string): Promise<ConnectTarget> {
  return getConnectTarget(shell, shell.desks.all.length > 0 ? await shell.desks.pick(title) : undefined);
}

interface ConnectChoice {
  site: ConnectTarget;
  agents: Agent[];
  options: ConnectOptions;
}

/** On first use, one confirmation connects every installed agent. Returns undefined if the user wants to choose. */
async function offerDefaultConnection(
  shell: Shell,
  showReport: ShowReport,
  agents: Agent[],
): Promise<ConnectChoice | undefined> {
  // User settings serve every repository, so there is no need to ask which.
  const site = getConnectTarget(shell, shell.desks.all[0]);
  const states = await listConnections(site);
  if (states.some(({ state }) => state !== 'disconnected' && state !== 'unreadable')) return undefined;
  const options = { preApprove: true };
  const plan = await planConnect(site, agents, options);
  if (plan.changes.length === 0) return undefined;
  const defaultItem = {
    label: formatWriteLabel(plan),
    description: formatAgentTitles(listAgentsWithoutProblems(agents, plan)),
    detail: "Pre-approves the desk's tools. Briefs still wait for you.",
  };
  const answer = await pickWithPreview(showReport, CONNECT_TITLE, plan, [
    defaultItem,
    { label: 'Choose agents and options…' },
  ]);
  return answer === defaultItem ? { site, agents, options } : undefined;
}

async function promptConnectOptions(
  shell: Shell,
  showReport: ShowReport,
  installed: Agent[],
): Promise<ConnectChoice> {
  const site = await pickSite(shell, CONNECT_TITLE);
  const states = await listConnections(site);
  const items = states.map(({ agent, state }): ConnectItem => {
    const picked = installed.includes(agent);
    const description = joinLabels(picked ? 'installed' : 'not found', STATE_LABELS[state]);
    return { label: agent.title, description, picked, agent };
  });
  const { agents, options } = await pickAgents(CONNECT_TITLE, 'Copilot chat needs no set-up', [
    ...items,
    { label: 'Options', kind: vscode.QuickPickItemKind.Separator },
    PRE_APPROVE_ITEM,
    ...(site.root === undefined ? [] : REPOSITORY_ITEMS),
  ]);
  await confirmPlan(showReport, CONNECT_TITLE, await planConnect(site, agents, options));
  return { site, agents, options };
}

export async function runConnectWizard(shell: Shell, showReport: ShowReport): Promise<void> {
  const installed = (await listInstalledAgents(shell)).map(({ agent }) => agent);
  const { site, agents, options } =
    (await offerDefaultConnection(shell, showReport, installed)) ??
    (await promptConnectOptions(shell, showReport, installed));
  const connected: Agent[] = [];
  for (const agent of reportProblems(agents, await applyConnect(site, agents, options))) {
    const connection = await readAgentConnection(site, agent);
    const warning = describeSwitches(agent, connection);
    if (warning) void vscode.window.showWarningMessage(warning);
    if (connection.state !== 'disabled') connected.push(agent);
  }
  if (connected.length === 0) return;

  firstCallWatcher?.dispose();
  shell.context.subscriptions.push((firstCallWatcher = watchFirstCalls(connected)));
  const steps = connected.flatMap(({ afterConnect }) => afterConnect ?? []);
  void offerFirstPrompt(
    [`Connected ${formatAgentTitles(connected)}. Restart any that is running.`, ...steps].join(' '),
  );
}

export async function runDisconnectWizard(shell: Shell, showReport: ShowReport): Promise<void> {
  const title = 'Disconnect Agents';
  const site = await pickSite(shell, title);
  const items = (await listConnections(site))
    .filter(({ state }) => state !== 'disconnected')
    .map(({ agent, state }) => ({ label: agent.title, description: STATE_LABELS[state], agent }));
  if (items.length === 0) return showMessage('No agent is connected.');
  const { agents } = await pickAgents(title, 'Takes out exactly what Connect Agents added', items);
  await confirmPlan(showReport, title, await planDisconnect(site, agents));
  firstCallWatcher?.dispose();
  const disconnected = reportProblems(agents, await applyDisconnect(site, agents));
  if (disconnected.length > 0) showMessage(`Disconnected ${formatAgentTitles(disconnected)}.`);
}
