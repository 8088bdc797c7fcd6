import { createAnchor } from '../../common/anchor.ts';
import { countLines, formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, isId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { requireArtifact } from '../artifacts/repository.ts';
import { readChangesDetail, readChangedContents, requireChanges } from '../changes/repository.ts';
import { logEvent } from '../events/log.ts';
import { requireHandoff } from '../handoffs/repository.ts';
import { args, id, integer, oneOf, shortText, text } from '../kernel/fields.ts';
import { getNextRowId } from '../kernel/ids.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { PrepareContext } from '../kernel/operation.ts';
import { SIDES, listUnsentComments } from './comments.ts';
import type { Comment } from './comments.ts';
import { SEVERITIES } from './finding-repository.ts';

async function readCommentTarget(
  desk: PrepareContext,
  source: Id<'A' | 'D'>,
  file: string | undefined,
  side: Comment['side'],
) {
  if (isId('A', source)) {
    const { worktree, target, blob } = await desk.readUnsynced((db) => requireArtifact(db, source));
    return { worktree, path: worktree && target, content: blob ? await desk.texts.read(blob) : undefined };
  }
  const changes = await desk.readUnsynced((db) => requireChanges(db, source));
  const index = (await readChangesDetail(desk, changes)).files.findIndex(({ path }) => path === file);
  if (file === undefined || index < 0)
    throw new DeskError('invalid', `file must be one of the paths that ${source} changes.`);
  return {
    worktree: changes.worktree,
    path: file,
    content: (await readChangedContents(desk, changes))[index]?.[side]?.text,
  };
}

const addOperation = defineOperation({
  name: 'comment_add',
  description:
    "Comment on lines of a handoff's diff or of an artifact. The next re-brief sends it as a finding.",
  access: 'person',
  effect: 'write',
  input: args({
    handoff: id('H'),
    on: id('D', 'A'),
    file: shortText(4000).describe('In a diff, the path').optional(),
    side: oneOf(SIDES).optional(),
    line: integer(1, 1e9),
    end_line: integer(1, 1e9).optional(),
    severity: oneOf(SEVERITIES).optional(),
    text,
  }),
  async handle({ on: source, side = 'after', line, end_line = line, severity = 'medium', ...input }, desk) {
    const { content, ...location } = await readCommentTarget(desk, source, input.file, side);
    const anchor = content === undefined ? undefined : createAnchor(content.split('\n'), line);
    if (!anchor || end_line < line)
      throw new DeskError(
        'invalid',
        `That text has ${formatCount(countLines(content ?? ''), 'line')}. Comment on one of them.`,
      );
    return (call) => {
      const handoff = requireHandoff(call.db, input.handoff);
      if (handoff.status === 'cancelled')
        throw new DeskError(
          'conflict',
          `${input.handoff} is cancelled, so no re-brief could send a comment.`,
        );
      const number = getNextRowId(call.db, 'comments');
      const lines = { line, end_line, anchor: JSON.stringify(anchor) };
      call.db.insert('comments', {
        id: number,
        handoff: handoff.id,
        source,
        side,
        ...location,
        ...lines,
        severity,
        text: input.text,
      });
      logEvent(call, 'comment.added', input.handoff);
      return {
        data: { id: number },
        text: `Comment ${number} goes out with the next re-brief of ${input.handoff}.`,
      };
    };
  },
});

const changeOperation = defineOperation({
  name: 'comment_change',
  description: 'Reword a comment that is not sent yet. With no text, delete it.',
  access: 'person',
  effect: 'write',
  input: args({ id: integer(1, 1e12), text: text.optional() }),
  handle: (input) => (call) => {
    const [handoff] = call.db.column<RowId<'H'>>('SELECT handoff FROM comments WHERE id=?', input.id);
    if (!handoff) throw new DeskError('not_found', 'That comment has been sent or deleted.');
    if (input.text === undefined) call.db.write('DELETE FROM comments WHERE id=?', input.id);
    else call.db.update('comments', input.id, { text: input.text });
    const action = input.text === undefined ? 'deleted' : 'edited';
    logEvent(call, `comment.${action}`, formatId('H', handoff));
    return { data: { id: input.id }, text: `Comment ${input.id} ${action}.` };
  },
});

function listOpenArtifacts(db: Transaction) {
  return db.all<{ id: string; worktree: string | null; path: string; handoff: string; objective: string }>(
    `SELECT DISTINCT ref AS id, worktree, target AS path, 'H-'||h.id AS handoff, title AS objective
     FROM (SELECT id, title FROM handoffs WHERE stage IN ('review','returned','queued','active') ORDER BY id DESC) h
     CROSS JOIN handoff_refs r ON r.handoff=h.id AND ref LIKE 'A-%'
     CROSS JOIN artifacts a ON a.id=CAST(substr(ref,3) AS INTEGER) AND blob IS NOT NULL`,
  );
}

const listOperation = defineOperation({
  name: 'comments',
  description: 'The comments that no re-brief has sent yet, and the artifacts that can take one.',
  access: 'person',
  effect: 'read',
  input: args({ handoff: id('H').optional() }),
  handle:
    ({ handoff }) =>
    ({ db }) => {
      const items = listUnsentComments(db, handoff === undefined ? undefined : toRowId(handoff));
      const artifacts = handoff === undefined ? listOpenArtifacts(db) : [];
      return { data: { items, artifacts }, text: `${formatCount(items.length, 'comment')} not sent.` };
    },
});

export const commentOperations = [addOperation, changeOperation, listOperation];
