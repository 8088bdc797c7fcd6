import { dirname } from 'node:path';
import {
  detectAgents,
  type InstalledAgent,
  type ConnectTarget,
  getCurrentMachine,
} from '../../agents/index.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';

/** The extension runs where the workspace is, so this is the WSL, SSH or container side. */
export function getConnectTarget({ program }: Shell, desk: Desk | undefined): ConnectTarget {
  return { machine: getCurrentMachine(), programDirectory: dirname(program), root: desk?.client.worktree };
}

export function listInstalledAgents({ context }: Shell): Promise<InstalledAgent[]> {
  return detectAgents(getCurrentMachine(), [dirname(context.extensionPath)]);
}
