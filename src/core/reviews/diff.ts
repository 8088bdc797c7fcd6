import { countLines, truncateToLine } from '../../common/text.ts';
import { countTokens } from '../../common/tokens.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, type Id } from '../../protocol/ids.ts';
import { normalizePathInput, removeMention } from '../../workspace/pointer.ts';
import { formatChangesIndex, formatFilePatch } from '../changes/format.ts';
import { readChangesDetail, readChangedContents, requireChanges } from '../changes/repository.ts';
import type { Changes, ChangesDetail } from '../changes/repository.ts';
import { addPulledTokens } from '../handoffs/pulled-tokens.ts';
import { requireHandoff, requireVisibleHandoff } from '../handoffs/repository.ts';
import type { GetRequest, PrepareContext, Reply, Step } from '../kernel/operation.ts';
import { parseLines, sliceText } from '../kernel/slices.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';

export function requireVisibleChanges(desk: PrepareContext, id: Id<'D'>): Promise<Changes> {
  return desk.readUnsynced((db) => {
    const changes = requireChanges(db, id);
    const handoff = requireHandoff(db, formatId('H', changes.handoff));
    requireVisibleHandoff(desk, handoff);
    return changes;
  });
}

/** The first and last of the files that a key names. They are in order, so a directory's files are adjacent. */
function findFileRange({ id, files, worktree }: ChangesDetail, key: string): [number, number] {
  const normalizePath = (path: string) => path.replaceAll('\\', '/').normalize('NFC');
  const paths = files.map(({ path }) => normalizePath(path));
  const hasEntry = (name: string) => paths.some((path) => path === name || path.startsWith(`${name}/`));
  const relativePath = removeMention(normalizePath(normalizePathInput(key)), hasEntry).replace(
    `${normalizePath(worktree)}/`,
    '',
  );
  const requestedPath = relativePath.replace(/^\.(?:\/|$)/, '').replace(/\/?\**$/, '');
  const exact = [
    paths.indexOf(requestedPath),
    files.findIndex(({ from }) => from && normalizePath(from) === requestedPath),
  ].find((index) => index >= 0);
  if (exact !== undefined) return [exact, exact];
  const isUnder = (path: string) => requestedPath === '' || path.startsWith(`${requestedPath}/`);
  if (paths.some(isUnder)) return [paths.findIndex(isUnder), paths.findLastIndex(isUnder)];
  throw new DeskError(
    'not_found',
    `${id} does not change "${truncateToLine(key, 200)}".${formatSuggestion(requestedPath, paths)} get id=${id} lists its files.`,
  );
}

async function readDiff(
  desk: PrepareContext,
  changes: Changes,
  detail: ChangesDetail,
  request: GetRequest<'D'>,
) {
  const [first, last] = findFileRange(detail, request.key ?? '*');
  const contents = await readChangedContents(desk, changes);
  if (request.lines !== undefined && request.cursor === undefined) {
    const text = first === last ? contents[first]?.after?.text : undefined;
    if (text === undefined)
      throw new DeskError('invalid', 'lines reads the new text of one file. Give its path as key.');
    const { start, end } = parseLines(request.lines);
    const numbered = text
      .replace(/\n$/, '')
      .split('\n')
      .map((line, index) => `${index + 1} ${line}`);
    const heading = `${detail.files[first]?.path} in ${detail.id}, of ${numbered.length} lines:`;
    return { text: [heading, ...numbered.slice(start - 1, end)].join('\n') };
  }
  // A cursor is an offset in the whole diff, so it needs no key.
  const patches = detail.files.map((file, index) => formatFilePatch(file, contents[index]));
  const countLinesBefore = (index: number) => countLines(patches.slice(0, index).join(''));
  const range = { start: countLinesBefore(first) + 1, end: countLinesBefore(last + 1) };
  const { content, cursor } = sliceText(patches.join(''), request, range);
  return { text: content, cursor };
}

export async function getChanges(
  request: GetRequest<'D'>,
  desk: PrepareContext,
): Promise<Step<ChangesDetail>> {
  const changes = await requireVisibleChanges(desk, request.id);
  const detail = await readChangesDetail(desk, changes);
  const isDiffRequested = changes.files > 0 && (request.key ?? request.cursor ?? request.lines) !== undefined;
  const reply: Omit<Reply, 'data'> = isDiffRequested
    ? await readDiff(desk, changes, detail, request)
    : { text: formatChangesIndex(detail) };
  return (call) => {
    addPulledTokens(call, formatId('H', changes.handoff), countTokens(reply.text));
    return { ...reply, data: isDiffRequested ? { ...detail, content: reply.text } : detail };
  };
}
