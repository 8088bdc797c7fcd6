import type { ArtifactRow, ContextEntry } from '../../client/index.ts';
import { formatCount } from '../../common/text.ts';
import { getArtifactAppearance, joinLabels } from '../../webview/shared/labels.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { type TreeRow, formatTooltip } from '../shell/tree-row.ts';

export function toArtifactTreeRow(artifact: ArtifactRow): TreeRow {
  const { id, kind, status, live } = artifact;
  const { name, icon, size, drift } = getArtifactAppearance(artifact);
  return {
    key: id,
    label: name,
    description: joinLabels(drift, size),
    ...(kind === 'file' ? { file: artifact.target } : { icon: [icon] }),
    ...(drift && { icon: ['warning', 'editorWarning.foreground'], file: undefined }),
    tooltip: formatTooltip(`${id} ${name}`, joinLabels(drift, size), ['Worktree', artifact.worktree]),
    item: { id },
    tags: toMenuTags('artifact', [status === 'pinned' && 'open_pinned', live === 'changed' && 'compare']),
    command: 'open',
  };
}

export function toContextTreeRow({ id, label, tokens, newer }: ContextEntry): TreeRow {
  return {
    key: id,
    label,
    description: joinLabels(newer && 'a newer version exists', tokens > 0 && formatCount(tokens, 'token')),
    icon: ['note'],
    item: { id },
    command: 'open',
  };
}
