import type { AddCommands } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { printText } from '../terminal.ts';

export const addCommentCommands: AddCommands = (cli, context) => {
  cli
    .command('discard-comments')
    .description('delete your unsent comments on a handoff, so that it can be accepted or signed off')
    .argument('<id>')
    .action(async (id: string) => {
      const desk = await confirmAsPerson(context, 'Delete these comments?', async (reader) => {
        const { data, text } = await reader.reply('comments', { handoff: id });
        const lines = data.items.map(
          (comment) => `${comment.path ?? comment.source}:${comment.line} ${comment.text}`,
        );
        return [text, ...lines].join('\n');
      });
      printText((await desk.reply('comments_discard', { id })).text);
    });
};
