import { joinLines } from '../../common/text.ts';
import { RETURN_LIST_TITLES, RETURN_LISTS } from '../../protocol/returns.ts';
import { formatArtifactLine } from '../artifacts/repository.ts';
import { toHandoffDetail } from '../handoff-operations/detail.ts';
import type { HandoffDetail } from '../handoff-operations/detail.ts';
import { BRIEF_PARTS } from '../handoffs/repository.ts';
import type { Handoff, Return } from '../handoffs/repository.ts';
import { args, id } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import { formatRecordLabel, toRecordRow, WITHDRAWN_SQL } from '../records/repository.ts';
import type { DeskRecord } from '../records/repository.ts';
import { formatFinding, toFindingRow } from '../reviews/finding-repository.ts';
import type { Finding } from '../reviews/finding-repository.ts';
import { ignoreMissingBlob } from '../search/sources.ts';
import { requireTask } from '../tasks/repository.ts';

const escapeMarkdown = (line: string) => line.replace(/[\\`*<>[\]&]/g, '\\$&').replace(/\s+/g, ' ');

/** Text that could hold HTML, a link or an image goes into a code block, where no viewer acts on it. */
function quoteText(text: string): string {
  const lines = text.trimEnd().split(/\r\n?|\n/);
  if (!/<|\][(:]/.test(text)) return lines.map((line) => `> ${line}`.trimEnd()).join('\n');
  const longestRun = (text.match(/`+/g) ?? []).reduce((maximum, { length }) => Math.max(maximum, length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return [`${fence}text`, ...lines, fence].join('\n');
}

const formatPart = (title: string, text: string | null | undefined) =>
  text ? [`**${title}**`, quoteText(text)] : [];
const capitalize = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);
const formatDate = (time: number) => new Date(time).toISOString().slice(0, 10);

function formatReturnBlocks(returned: Return): string[] {
  return [
    ...formatPart(
      `Return (${returned.status}) by ${returned.lane}, for revision ${returned.revision}`,
      returned.summary,
    ),
    ...RETURN_LISTS.flatMap((list) =>
      formatPart(RETURN_LIST_TITLES[list], joinLines(...returned[list].map((item) => `- ${item}`))),
    ),
  ];
}

function formatHandoffBlocks(handoff: HandoffDetail): string[] {
  const { brief } = handoff;
  const links = [...handoff.artifacts.map(formatArtifactLine), ...handoff.context.map(({ line }) => line)];
  return [
    `### ${handoff.id}: ${handoff.from} → ${handoff.to} (${handoff.status}, revision ${handoff.revision})`,
    ...BRIEF_PARTS.flatMap((name) => formatPart(capitalize(name), brief?.[name])),
    ...formatPart('Note', brief?.note),
    ...formatPart('Reason', handoff.reason),
    ...handoff.returns.flatMap(formatReturnBlocks),
    ...(links.length > 0 ? ['**Linked**', links.map((line) => `- ${escapeMarkdown(line)}`).join('\n')] : []),
  ];
}

const formatSection = (title: string, blocks: string[]) =>
  blocks.length > 0 ? [`## ${title}`, ...blocks] : [];

export const taskMarkdownOperation = defineOperation({
  name: 'task_markdown',
  description: 'A task with its handoffs, records and findings as one Markdown document, for people to read.',
  access: 'person',
  effect: 'read',
  input: args({ id: id('T') }),
  async handle(input, desk) {
    const sql = `SELECT * FROM records WHERE task=? AND status NOT IN ${WITHDRAWN_SQL} ORDER BY kind, id`;
    const records: string[] = [];
    for (const record of await desk.readUnsynced((db) =>
      db.all<DeskRecord>(sql, requireTask(db, input.id).id),
    )) {
      const text = (await desk.texts.readFullText(record).catch(ignoreMissingBlob)) || record.text;
      const title = escapeMarkdown(formatRecordLabel(toRecordRow(record)));
      records.push(`### R-${record.id}: ${title}`, quoteText(text), ...formatPart('Answer', record.answer));
    }
    return (call) => {
      const { db } = call;
      const task = requireTask(db, input.id);
      const selectTaskRows = <Row>(table: string) =>
        db.all<Row>(`SELECT * FROM ${table} WHERE task=? ORDER BY id`, task.id);
      const markdown = [
        `# Task ${input.id}`,
        quoteText(task.goal),
        `Opened by ${task.lane} on ${formatDate(task.created_at)}${task.closed_at ? `, closed on ${formatDate(task.closed_at)}` : ''}.`,
        ...formatPart('Closed with', task.closing_note),
        ...formatSection(
          'Handoffs',
          selectTaskRows<Handoff>('handoffs').flatMap((row) =>
            formatHandoffBlocks(toHandoffDetail(call, row)),
          ),
        ),
        ...formatSection('Records', records),
        ...formatSection(
          'Findings',
          selectTaskRows<Finding>('findings').flatMap((row) => [
            `### F-${row.id}: ${row.severity}, ${row.status}`,
            quoteText(formatFinding(toFindingRow(db, row)).replaceAll('\n', '  \n')),
          ]),
        ),
      ].join('\n\n');
      return { data: { markdown: `${markdown}\n` }, text: markdown };
    };
  },
});
