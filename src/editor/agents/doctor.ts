import { parseTrustedJson } from '../../common/json.ts';
import { type Diagnostic, formatDiagnostics } from '../../protocol/diagnostics.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { runBundledCli } from '../shell/program.ts';
import { requireConfirmation, withProgress } from '../shell/prompts.ts';
import type { ShowReport } from './reports.ts';

/** The command line's own checks, as they need an MCP client, which the extension does not load. */
async function runDoctorChecks(shell: Shell, desk: Desk, ...flags: string[]): Promise<Diagnostic[]> {
  const options = { cwd: desk.client.worktree, mayFail: true };
  return parseTrustedJson<Diagnostic[]>(await runBundledCli(shell, ['doctor', '--json', ...flags], options));
}

export async function showDoctorReport(shell: Shell, showReport: ShowReport): Promise<void> {
  const desk = await shell.desks.pick('Doctor');
  async function showChecks(...flags: string[]): Promise<Diagnostic[]> {
    const checks = await withProgress('Checking the desk and its agents', () =>
      runDoctorChecks(shell, desk, ...flags),
    );
    await showReport('Handoff Desk Doctor.txt', `${desk.root}\n\n${formatDiagnostics(checks)}\n`);
    return checks;
  }
  const [host] = await showChecks();
  if (!host?.canTakeOver) return;
  await requireConfirmation('Take over this desk?', host.detail, 'Take Over');
  await showChecks('--take-over');
}
