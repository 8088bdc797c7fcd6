import * as vscode from 'vscode';
import { DeskError } from '../../client/index.ts';
import { createAnchor, findAnchoredLine } from '../../common/anchor.ts';
import { CHANGE_SCHEME, parseChangeUri, loadChangeTexts } from '../changes/documents.ts';
import { coalesceCalls, delayCalls } from '../shell/coalesce.ts';
import { runCommand } from '../shell/commands.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { splitDocumentLines } from '../shell/files.ts';
import { askChoice } from '../shell/prompts.ts';
import { type DraftComment, CommentDrafts } from './drafts.ts';

/** Maps `line` of a document to its location in a diff or an artifact, and to the handoff that owns the comment. */
async function resolveCommentLocation(shell: Shell, drafts: CommentDrafts, uri: vscode.Uri, line: number) {
  if (uri.scheme === CHANGE_SCHEME) {
    const { target, side, path } = parseChangeUri(shell, uri);
    const { origin, handoff } = await loadChangeTexts(target);
    return { desk: target.desk, handoff: origin ?? handoff, on: target.id, file: path, side, line };
  }
  const links = drafts.listLinks(uri);
  const choices = links.map((link) => ({ label: link.objective, description: link.handoff, value: link }));
  const link = links.length > 1 ? await askChoice('Which handoff is the comment for?', choices) : links[0];
  if (!link) throw new DeskError('not_found', 'No open handoff links this file any more.');
  const { desk, id, handoff } = link;
  const anchor = createAnchor(
    splitDocumentLines((await vscode.workspace.openTextDocument(uri)).getText()),
    line,
  );
  const { content } = await desk.client.call('artifact_text', { id });
  const pinnedLine = anchor && findAnchoredLine(splitDocumentLines(content), anchor, line);
  if (!pinnedLine)
    throw new DeskError(
      'conflict',
      `That line is newer than the copy that ${handoff} links. Comment on another.`,
    );
  return { desk, handoff, on: id, line: pinnedLine };
}

function setCommentMode(comment: DraftComment, mode: vscode.CommentMode): void {
  Object.assign(comment, { mode, body: comment.text });
  comment.thread.comments = [comment];
}

/** The person's comments on a diff or an artifact. */
export const registerComments: Feature = (shell) => {
  const controller = vscode.comments.createCommentController('handoffDesk.comments', 'Handoff Desk');
  controller.options = {
    prompt: 'Comment',
    placeHolder: 'What should change here? Re-brief sends it to the agent.',
  };
  const drafts = new CommentDrafts(shell, controller);
  const provider: vscode.CommentingRangeProvider = {
    provideCommentingRanges: ({ uri, lineCount }) =>
      uri.scheme === CHANGE_SCHEME || drafts.listLinks(uri).length > 0
        ? [new vscode.Range(0, 0, lineCount - 1, 0)]
        : [],
  };
  controller.commentingRangeProvider = provider;
  let offeredIds = '';
  const refresh = coalesceCalls(async () => {
    await drafts.reload();
    const linkedIds = drafts.linked.map(({ id }) => id).join();
    // Setting it again makes the editor ask again.
    if (linkedIds !== offeredIds) controller.commentingRangeProvider = provider;
    offeredIds = linkedIds;
  }, shell.log);
  const refreshLater = delayCalls(refresh, shell.log);
  shell.context.subscriptions.push(
    controller,
    shell.desks.onDidChange(({ event }) => {
      if (!event || event.type.startsWith('comment.')) refresh();
      else if (/^(?:handoff|desk|task)\./.test(event.type)) refreshLater();
    }),
    vscode.workspace.onDidOpenTextDocument(
      ({ uri }) => uri.scheme !== CHANGE_SCHEME && drafts.listLinks(uri).length > 0 && refresh(),
    ),
  );

  return {
    async addComment({ thread, text }: vscode.CommentReply) {
      const { start, end } = thread.range ?? new vscode.Range(0, 0, 0, 0);
      try {
        const { desk, ...location } = await resolveCommentLocation(shell, drafts, thread.uri, start.line + 1);
        await desk.client.call('comment_add', {
          ...location,
          end_line: location.line + end.line - start.line,
          text,
        });
        thread.dispose();
      } catch (error) {
        // The editor empties the box whatever happens, so the text is kept in the thread.
        const unsavedComment = {
          author: { name: 'You' },
          label: 'Not saved',
          body: text,
          mode: vscode.CommentMode.Preview,
        };
        thread.comments = [unsavedComment];
        thread.contextValue = 'failed';
        throw error;
      }
    },
    editComment: (comment: DraftComment) => setCommentMode(comment, vscode.CommentMode.Editing),
    cancelComment: (comment: DraftComment) => setCommentMode(comment, vscode.CommentMode.Preview),
    async saveComment(comment: DraftComment) {
      const text = typeof comment.body === 'string' ? comment.body : comment.body.value;
      await comment.desk.client.call('comment_change', { id: comment.number, text });
      if (text === comment.text) setCommentMode(comment, vscode.CommentMode.Preview);
    },
    deleteComment: ({ desk, number }: DraftComment) => desk.client.call('comment_change', { id: number }),
    sendComments: (thread: vscode.CommentThread) => runCommand('rebrief', drafts.targets.get(thread)),
  };
};
