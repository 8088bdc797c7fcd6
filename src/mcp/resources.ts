import { ProtocolError, ProtocolErrorCode, ResourceNotFoundError } from '@modelcontextprotocol/server';
import type { ReadResourceResult, ResourceTemplateType } from '@modelcontextprotocol/server';
import { truncateToLine } from '../common/text.ts';
import type { ArtifactRow, HandoffRow, KindName, Page, RowOf } from '../core/api.ts';
import { formatArtifactSize, formatRangeSuffix } from '../protocol/artifacts.ts';
import { DeskError } from '../protocol/errors.ts';
import { parseId } from '../protocol/ids.ts';

// Resources are `list` and `get` under other names, so a lane sees no more through them than through the tools.

export type ListItems = <Name extends KindName>(
  kind: Name,
  cursor: string | undefined,
) => Promise<Page<RowOf<Name>>>;

const mimeType = 'text/plain';
const KINDS = [
  { name: 'handoff', prefix: 'H-', description: 'A brief with its returns' },
  { name: 'artifact', prefix: 'A-', description: 'A linked file, as it was pinned' },
];

export const RESOURCE_TEMPLATES: ResourceTemplateType[] = KINDS.map(({ name, description }) => ({
  name,
  uriTemplate: `handoffs://${name}/{id}`,
  description,
  mimeType,
}));

/** `from` is empty for a brief that the lane may not read. */
const describeHandoff = ({ status, from, to, objective }: HandoffRow) =>
  from === '' ? status : `${status} ${from} → ${to}: ${truncateToLine(objective, 100)}`;

const describeArtifact = ({ target, lines, kind, tokens }: ArtifactRow) =>
  `${truncateToLine(target, 300)}${formatRangeSuffix(lines)} (${formatArtifactSize(kind, tokens)})`;

/** One page of each kind, newest first. `cursor` holds the `list` cursor of each kind that has more. */
export async function listResources(listItems: ListItems, cursor: string | undefined) {
  const cursors = new URLSearchParams(cursor);
  const nextCursors = new URLSearchParams();
  async function listKind<Name extends KindName>(
    name: string,
    kind: Name,
    describe: (row: RowOf<Name>) => string,
  ) {
    if (cursor !== undefined && !cursors.has(name)) return [];
    const page = await listItems(kind, cursors.get(name) ?? undefined);
    if (page.cursor !== undefined) nextCursors.set(name, page.cursor);
    return page.items.map((row) => ({
      uri: `handoffs://${name}/${row.id}`,
      name: row.id,
      description: describe(row),
      mimeType,
    }));
  }
  const pages = await Promise.all([
    listKind('handoff', 'handoffs', describeHandoff),
    listKind('artifact', 'artifacts', describeArtifact),
  ]);
  return { resources: pages.flat(), nextCursor: nextCursors.toString() || undefined };
}

export async function readResource(
  getItem: (id: string) => Promise<string>,
  uri: string,
): Promise<ReadResourceResult> {
  const [, name, raw = ''] = /^handoffs:\/\/(\w+)\/(.*)$/.exec(uri) ?? [];
  const id = parseId(raw);
  if (!id || !KINDS.some((kind) => kind.name === name && id.startsWith(kind.prefix))) {
    const message = `"${truncateToLine(uri, 80)}" is no resource. Use handoffs://handoff/H-12 or handoffs://artifact/A-9.`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
  const text = await getItem(id).catch((error: unknown) => {
    throw error instanceof DeskError && error.code === 'not_found'
      ? new ResourceNotFoundError(uri, error.message)
      : error;
  });
  return { contents: [{ uri, mimeType, text }] };
}
