import type { LaneRow } from '../../client/index.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import type { TreeRow } from '../shell/tree-row.ts';
import { getChatCue } from './chat.ts';
import { getLanePreferences } from './lane-preferences.ts';
import { findLaneTerminal } from './terminals.ts';

/** Adds to a lane's row what this window knows of its agent. */
export function addAgentState(shell: Shell, desk: Desk, lane: LaneRow, row: TreeRow): TreeRow {
  const hasTerminal = findLaneTerminal(shell, desk, lane.id) !== undefined;
  const startsByItself = getLanePreferences(shell, desk).get(lane.id)?.startsByItself;
  return {
    ...row,
    description: joinLabels(row.description, startsByItself && 'starts by itself'),
    // Set even without a terminal: after a reload, a terminal's name is restored without an event.
    command: row.command ?? 'showLaneTerminal',
    tags: [
      ...(row.tags ?? []),
      ...toMenuTags('agent', [
        hasTerminal && 'show_terminal',
        getChatCue(lane) !== null && 'continue_in_chat',
        startsByItself ? 'disable_autostart' : 'enable_autostart',
      ]),
    ],
  };
}
