import type { DeskClient } from '../../client/client.ts';
import type { InputOf } from '../../core/api.ts';
import { PERIODS } from '../../protocol/metrics.ts';
import { createCliClient, type AddCommands } from '../context.ts';
import { printText, printJson } from '../terminal.ts';

const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;

interface PrintOptions {
  json?: boolean;
  all?: boolean;
}

export async function printList(
  desk: DeskClient,
  query: InputOf<'list'>,
  { json, all }: PrintOptions,
  order: 'newest' | 'oldest',
) {
  const items: unknown[] = [];
  const pages: string[] = [];
  let cursor: string | undefined;
  do {
    const reply = await desk.reply('list', { ...query, cursor, limit: all ? MAX_PAGE_SIZE : PAGE_SIZE });
    items.push(...reply.data.items);
    pages.push(reply.text);
    ({ cursor } = reply);
  } while (all && cursor);
  const applyOrder = <Item>(list: Item[]) => (order === 'oldest' ? list.reverse() : list);
  if (json) printJson(applyOrder(items));
  else printText(applyOrder(pages.join('\n').split('\n')).join('\n'));
  if (cursor) process.stderr.write(`These are the latest ${PAGE_SIZE}. Add --all for the rest.\n`);
}

async function showItem(desk: DeskClient, request: InputOf<'get'>, json: boolean | undefined) {
  const { data, text } = await desk.reply('get_whole', request);
  if (json) printJson(data);
  else printText(text);
}

export const addReadCommands: AddCommands = (cli, context) => {
  cli
    .command('list')
    .description('list handoffs, lanes, findings, tasks, records and so on, newest first')
    .argument('<kind>')
    .option('--status <status>', 'only those with this status')
    .option('--task <id>', 'only those of this task')
    .option('--all', `every one, not only the latest ${PAGE_SIZE}`)
    .option('--json', 'print a JSON array')
    .action(
      (kind: string, { status, task, ...printOptions }: PrintOptions & { status?: string; task?: string }) =>
        printList(createCliClient(context), { kind, status, task }, printOptions, 'newest'),
    );

  cli
    .command('show')
    .description('show one item whole')
    .argument('<id>')
    .option('--key <key>', "a note of a handoff's context, or * for the index")
    .option('--lines <range>', 'only these lines of an artifact or a record')
    .option('--json', 'print JSON')
    .action((id: string, { json, ...part }: PrintOptions & { key?: string; lines?: string }) =>
      showItem(createCliClient(context), { id, ...part }, json),
    );

  cli
    .command('search')
    .description('search handoffs, records, findings and artifacts')
    .argument('<text...>')
    .option('--within <id>', 'a handoff, a task or a lane')
    .option('--all', 'every match, not only the best 20')
    .option('--json', 'print a JSON array')
    .action(async (words: string[], { within, json, all }: PrintOptions & { within?: string }) => {
      const desk = createCliClient(context);
      const request = { query: words.join(' '), within, limit: all ? 100 : 20 };
      const replies = [await desk.reply('search', request)];
      for (let cursor = replies[0]?.cursor; all && cursor; cursor = replies.at(-1)?.cursor)
        replies.push(await desk.reply('search', { ...request, cursor }));
      const items = replies.flatMap(({ data }) => data.items);
      if (json) printJson(items);
      else printText(replies.map(({ text }) => text).join('\n'));
      if (replies.at(-1)?.cursor)
        process.stderr.write(`These are the best ${items.length}. Add --all for the rest.\n`);
    });

  cli
    .command('metrics')
    .description("the dashboard's figures: volume, rates, times, tokens and findings")
    .option('--period <period>', PERIODS.join(', '), 'all')
    .option('--json', 'print JSON, with the figures over time')
    .action(async ({ period, json }: PrintOptions & InputOf<'metrics'>) => {
      const { data, text } = await createCliClient(context).reply('metrics', { period });
      if (json) printJson(data);
      else printText(text);
    });

  cli
    .command('log')
    .description('who changed what, through what and when, oldest first')
    .argument('[id]', 'only the events of this item')
    .option('--channel <name>', "only this channel; desk has the desk's own events")
    .option('--type <type>', 'only this type, such as handoff.accepted')
    .option('--lane <name>', 'only what this lane did')
    .option('--since <time>', 'a span such as 2h, or an ISO date or time')
    .option('--until <time>', 'likewise')
    .option('--all', `every event, not only the latest ${PAGE_SIZE}`)
    .option('--json', 'print a JSON array')
    .action(
      (subject: string | undefined, { json, all, lane, ...filters }: PrintOptions & { lane?: string }) =>
        printList(
          createCliClient(context),
          { kind: 'events', subject, of: lane, ...filters },
          { json, all },
          'oldest',
        ),
    );
};
