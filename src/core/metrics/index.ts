import { joinLines } from '../../common/text.ts';
import { PERIODS } from '../../protocol/metrics.ts';
import { args, integer, laneName, oneOf } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { Concept } from '../kernel/operation.ts';
import { selectPage } from '../kernel/pagination.ts';
import type { Filter } from '../kernel/pagination.ts';
import { SEVERITIES, UNRESOLVED_SQL } from '../reviews/finding-repository.ts';
import { collectMetrics } from './collector.ts';
import { formatMetrics } from './format.ts';
import { SELECTIONS } from './tally.ts';
import type { Selection } from './tally.ts';

// These are the person's, because they name the lanes of briefs that are not accepted.

const metricsOperation = defineOperation({
  name: 'metrics',
  description:
    "The dashboard's figures for the handoffs sent in a period: in all, per pair of lanes and over time. Times are in milliseconds.",
  access: 'person',
  effect: 'read',
  input: args({
    period: oneOf(PERIODS, { day: '24h', week: '7d', month: '30d', quarter: '90d' }).optional(),
  }),
  async handle({ period = 'all' }, desk) {
    const data = await collectMetrics(desk, period);
    return () => ({ data, text: formatMetrics(data) });
  },
});

const MAX_ITEMS = 500;
const time = integer(0, Number.MAX_SAFE_INTEGER);
const FINDING_SELECTIONS = ['findings', 'open', ...SEVERITIES] as const;
const isHandoffSelection = (selection: string): selection is Selection =>
  Object.hasOwn(SELECTIONS, selection);

export type MetricsSelection = Selection | (typeof FINDING_SELECTIONS)[number];

interface MetricsItem {
  position: number;
  id: string;
  status: string;
  title: string;
  lanes: string;
}

const itemsOperation = defineOperation({
  name: 'metrics_items',
  description: `The handoffs or findings behind a figure of metrics: the latest ${MAX_ITEMS}.`,
  access: 'person',
  effect: 'read',
  input: args({
    selection: oneOf<MetricsSelection>([
      ...Object.keys(SELECTIONS).filter(isHandoffSelection),
      ...FINDING_SELECTIONS,
    ]),
    since: time,
    until: time,
    from: laneName.optional(),
    to: laneName.optional(),
  }),
  handle:
    ({ selection, since, until, from, to }) =>
    ({ db }) => {
      const [select, filters]: [string, Filter[]] = isHandoffSelection(selection)
        ? [
            "'H-'||id AS id, status, title, sender||' → '||receiver AS lanes FROM handoffs",
            [[SELECTIONS[selection]], ['+sender=?', from], ['+receiver=?', to]],
          ]
        : [
            "'F-'||id AS id, status, title, reporter AS lanes FROM findings",
            selection === 'findings'
              ? []
              : [selection === 'open' ? [UNRESOLVED_SQL] : ['severity=?', selection]],
          ];
      filters.push(['created_at>=? AND created_at<?', since, until]);
      const page = selectPage<MetricsItem>(db, { select, key: 'rowid', filters }, { limit: MAX_ITEMS });
      const listed = page.items.map(({ id, status, lanes, title }) => ({ id, status, lanes, title }));
      return {
        data: { items: listed, isCut: page.cursor !== undefined },
        text:
          joinLines(
            ...listed.map(({ id, status, lanes, title }) => `${id} ${status} ${lanes}: ${title}`),
            page.cursor && `These are the latest ${MAX_ITEMS}. Narrow since and until for the rest.`,
          ) || 'None.',
      };
    },
});

export const metrics = {
  schema: {
    1: `CREATE INDEX handoffs_by_time ON handoffs(created_at);
      CREATE INDEX findings_by_time ON findings(created_at)`,
  },
  operations: [metricsOperation, itemsOperation],
} satisfies Concept;
