import type { HandoffRow } from '../../client/index.ts';
import { truncateToLine, formatCount, formatNumber } from '../../common/text.ts';
import { joinLabels, HANDOFF_APPEARANCES, formatRouteLabel } from '../../webview/shared/labels.ts';
import { toArtifactTreeRow, toContextTreeRow } from '../artifacts/tree-items.ts';
import type { Desk } from '../shell/desk.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { type TreeRow, formatTooltip } from '../shell/tree-row.ts';

async function loadLinkedRows(desk: Desk, id: string): Promise<TreeRow[]> {
  const { artifacts, context } = await desk.client.get('handoffs', id);
  return [...artifacts.map(toArtifactTreeRow), ...context.map(toContextTreeRow)];
}

/** Whether the work was returned from another worktree than the main one, and so needs a merge. */
export function isFromOwnBranch(desk: Desk, { returnedFrom }: HandoffRow): boolean {
  return returnedFrom !== null && returnedFrom !== desk.root;
}

export function toHandoffTreeRow(desk: Desk, handoff: HandoffRow): TreeRow {
  const { id, stage, status, revision, tokens, waitingFor } = handoff;
  const appearance = HANDOFF_APPEARANCES[stage === 'review' ? 'pending' : status];
  const route = formatRouteLabel(handoff);
  const isEnded = stage === 'returned' || stage === 'history';
  const hasLinks = handoff.artifactCount > 0 || tokens.available > 0;
  const isRevised = stage === 'review' && revision > 1;
  return {
    key: id,
    label: route,
    description: joinLabels(
      isRevised && 'revised',
      isEnded && status !== 'done' && appearance.label.toLowerCase(),
      truncateToLine(handoff.objective, 60),
      stage === 'queued' && waitingFor.length > 0 && `after ${waitingFor.join(', ')}`,
      formatCount(tokens.pushed, 'token'),
    ),
    timestamp: handoff.updatedAt,
    icon: isRevised ? ['request-changes', appearance.icon[1]] : appearance.icon,
    tooltip: formatTooltip(
      joinLabels(id, appearance.label, route),
      handoff.objective,
      ['Task', handoff.task],
      [
        'Tokens',
        `${formatNumber(tokens.pushed)} pushed, ${formatNumber(tokens.available)} available, ${formatNumber(tokens.pulled)} pulled`,
      ],
    ),
    item: { id, revision },
    tags: [
      ...toMenuTags('handoff', handoff.allowedActions),
      ...toMenuTags('inline', [
        (stage === 'review' || stage === 'returned') && 'rebrief',
        stage === 'returned' && isFromOwnBranch(desk, handoff) && 'merge',
      ]),
    ],
    command: 'open',
    loadChildren: hasLinks ? () => loadLinkedRows(desk, id) : undefined,
  };
}
