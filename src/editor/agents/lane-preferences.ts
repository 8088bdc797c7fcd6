// These preferences start programs, so the editor stores them, never a desk or a repository.
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import type { Starter } from './starters.ts';

export interface LanePreference {
  starter: Starter;
  startsByItself?: boolean;
}

const getStorageKey = (desk: Desk): string => `agents.choices ${desk.root}`;

export function getLanePreferences({ context }: Shell, desk: Desk): Map<string, LanePreference> {
  return new Map(context.workspaceState.get<[string, LanePreference][]>(getStorageKey(desk), []));
}

/** An undefined `preference` deletes the stored one. */
export async function setLanePreference(
  shell: Shell,
  desk: Desk,
  lane: string,
  preference?: LanePreference,
): Promise<void> {
  const preferences = getLanePreferences(shell, desk);
  if (preference) preferences.set(lane, preference);
  else preferences.delete(lane);
  await shell.context.workspaceState.update(getStorageKey(desk), [...preferences]);
  desk.invalidate();
}
