import { METRIC_DEFINITIONS, PERIOD_NAMES, PERIODS } from '../../protocol/metrics.ts';
import { Notice } from '../shared/controls.tsx';
import { type PageProps, startPage } from '../shared/page.tsx';
import { Select } from '../shared/select.tsx';
import { BarChart, type Series } from './bars.tsx';
import { LanePairTable, MetricTiles } from './figures.tsx';
import type { DashboardAction, DashboardModel, ListItems } from './model.ts';
import { LaneTimeline } from './timeline.tsx';
import './dashboard.css';

const VOLUME_SERIES: Series[] = [
  {
    label: 'Sent',
    definition: METRIC_DEFINITIONS.sent,
    color: 'blue',
    selection: 'sent',
    value: ({ sent }) => sent,
  },
];

const TOKEN_SERIES = (
  [
    ['pushed', 'Pushed', 'blue', 'sent'],
    ['pulled', 'Pulled', 'purple', 'pulled'],
    ['keptOut', 'Kept out of context', 'green', 'kept_out'],
  ] as const
).map(([name, label, color, selection]): Series => ({
  label,
  color,
  selection,
  definition: METRIC_DEFINITIONS[name],
  value: ({ tokens }) => tokens[name],
}));

const FINDING_SERIES = (
  [
    ['high', 'High', 'red'],
    ['medium', 'Medium', 'yellow'],
    ['low', 'Low', 'blue'],
  ] as const
).map(([selection, label, color]): Series => ({
  label,
  color,
  selection,
  definition: METRIC_DEFINITIONS.findings,
  value: ({ findings }) => findings[selection],
}));

function Dashboard({ model: { name, metrics }, dispatch }: PageProps<DashboardModel, DashboardAction>) {
  const { since, until, totals, findings } = metrics;
  const list: ListItems = (title, query) =>
    void dispatch({ type: 'list', title, query: { since, until, ...query } });
  const hasHandoffs = totals.sent > 0;
  const hasFindings = findings.high + findings.medium + findings.low > 0;
  const chart = { metrics, list };
  return (
    <main>
      <header>
        <h1>
          Dashboard <span class="muted">{name}</span>
        </h1>
        <Select
          label="Period"
          value={metrics.period}
          options={PERIODS.map((period) => [period, PERIOD_NAMES[period]])}
          onChange={(period) => void dispatch({ type: 'period', period })}
        />
      </header>
      {hasHandoffs ? (
        <MetricTiles totals={totals} list={list} />
      ) : (
        <Notice kind="info">No handoff was sent in this period.</Notice>
      )}
      {hasHandoffs && <LanePairTable pairs={metrics.pairs} list={list} />}
      <div class="charts">
        {hasHandoffs && <BarChart title="Handoffs" series={VOLUME_SERIES} {...chart} />}
        {hasHandoffs && <BarChart title="Tokens" series={TOKEN_SERIES} {...chart} />}
        {hasFindings && <BarChart title="Findings" series={FINDING_SERIES} {...chart} />}
      </div>
      {metrics.timeline.stints.length > 0 && (
        <LaneTimeline metrics={metrics} open={(id) => void dispatch({ type: 'open', id })} />
      )}
    </main>
  );
}

startPage(Dashboard);
