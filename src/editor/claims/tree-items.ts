import type { ClaimRow } from '../../client/index.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import type { TreeRow } from '../shell/tree-row.ts';

export function formatClaimHolder({ lane, expiresAt }: ClaimRow): string {
  return `${lane} until ${new Date(expiresAt).toLocaleTimeString(undefined, { timeStyle: 'short' })}`;
}

export function toClaimTreeRow(claim: ClaimRow): TreeRow {
  return {
    key: claim.id,
    label: claim.pattern,
    description: formatClaimHolder(claim),
    icon: ['lock-small'],
    item: { id: claim.id },
    tags: toMenuTags('claim', claim.allowedActions),
    staleAt: claim.expiresAt,
  };
}
