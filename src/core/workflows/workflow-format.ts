import { joinLines, formatCount } from '../../common/text.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import type { Definition } from './definition.ts';
import type { WorkflowDetail, WorkflowRow } from './repository.ts';

export function formatWorkflowLine({
  id,
  status,
  name,
  canRun,
  nodeCount,
  inputs,
  triggers,
}: WorkflowRow): string {
  if (name === '') return `${id} ${status}`;
  const names = Object.keys(inputs);
  const facts = [
    formatCount(nodeCount, 'node'),
    names.length > 0 && `inputs: ${names.join(', ')}`,
    triggers.length > 0 && `on ${triggers.join(', ')}`,
    status === 'pending' && canRun && 'an edit waits; the approved definition still runs',
  ];
  return `${id} ${status}: ${name} (${facts.filter(Boolean).join('; ')})`;
}

/** JSON that can be saved again, with a line for each node and edge. */
export function formatDefinition({ nodes, edges, ...outline }: Definition): string {
  const formatItems = (items: object[]) => items.map((item) => `\n${JSON.stringify(item)}`).join(',');
  return `${JSON.stringify(outline).slice(0, -1)},\n"nodes":[${formatItems(nodes)}],\n"edges":[${formatItems(edges)}]}`;
}

export function formatWorkflow(detail: WorkflowDetail): string {
  const { approved, proposed, reason, revision, author } = detail;
  return joinLines(
    formatWorkflowLine(detail),
    reason && `Revision ${revision} was rejected: ${reason}`,
    approved && `Approved definition:\n${formatDefinition(approved)}`,
    proposed &&
      `Revision ${revision} by ${formatLaneName(author)}, not approved:\n${formatDefinition(proposed)}`,
  );
}
