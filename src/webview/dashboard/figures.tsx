import { formatNumber } from '../../common/text.ts';
import { METRIC_DEFINITIONS, formatDuration, formatPercent } from '../../protocol/metrics.ts';
import { Card } from '../shared/card.tsx';
import { formatRouteLabel, formatActorName } from '../shared/labels.ts';
import { formatCompactNumber } from './format.ts';
import type { Figures, ItemQuery, ListItems, Metrics } from './model.ts';

interface Figure {
  label: string;
  definition: string;
  /** The handoffs that a click lists, and what to call them. */
  drillDown: [ItemQuery['selection'], string];
  value(figures: Figures): string;
  detail(figures: Figures): string;
}

const formatFraction = (part: number, whole: number, label: string) =>
  `${formatNumber(part)} of ${formatNumber(whole)} ${label}`;

const FIGURES: Figure[] = [
  {
    label: 'Handoffs',
    definition: METRIC_DEFINITIONS.sent,
    drillDown: ['sent', 'Sent'],
    value: ({ sent }) => formatNumber(sent),
    detail: ({ tokens }) => `${formatCompactNumber(tokens.pushed)} tokens`,
  },
  {
    label: 'Accepted',
    definition: METRIC_DEFINITIONS.acceptanceRate,
    drillDown: ['decided', 'Accepted or rejected'],
    value: ({ acceptanceRate }) => formatPercent(acceptanceRate),
    detail: ({ accepted, rejected }) => formatFraction(accepted, accepted + rejected, 'decided'),
  },
  {
    label: 'Succeeded',
    definition: METRIC_DEFINITIONS.successRate,
    drillDown: ['returned', 'Returned'],
    value: ({ successRate }) => formatPercent(successRate),
    detail: ({ done, returned }) => formatFraction(done, returned, 'returned'),
  },
  {
    label: 'Re-briefed',
    definition: METRIC_DEFINITIONS.rebriefRate,
    drillDown: ['rebriefed', 'Re-briefed'],
    value: ({ rebriefRate }) => formatPercent(rebriefRate),
    detail: ({ rebriefed }) => `${formatNumber(rebriefed)} by you`,
  },
  {
    label: 'Time to accept',
    definition: METRIC_DEFINITIONS.timeToAccept,
    drillDown: ['accepted', 'Accepted'],
    value: ({ timeToAccept }) => formatDuration(timeToAccept),
    detail: () => 'median',
  },
  {
    label: 'Time to return',
    definition: METRIC_DEFINITIONS.timeToReturn,
    drillDown: ['worked', 'Taken and returned'],
    value: ({ timeToReturn }) => formatDuration(timeToReturn),
    detail: () => 'median',
  },
];

export function MetricTiles({ totals, list }: { totals: Figures; list: ListItems }) {
  return (
    <div class="tiles">
      {FIGURES.map((figure) => (
        <button
          key={figure.label}
          type="button"
          class="tile"
          title={figure.definition}
          onClick={() => list(figure.drillDown[1], { selection: figure.drillDown[0] })}
        >
          <span class="muted">{figure.label}</span>
          <b>{figure.value(totals)}</b>
          <span class="muted">{figure.detail(totals)}</span>
        </button>
      ))}
    </div>
  );
}

const MAX_PAIRS = 100;

export function LanePairTable({ pairs, list }: { pairs: Metrics['pairs']; list: ListItems }) {
  const maxSent = pairs[0]?.sent ?? 1;
  const aside = pairs.length > MAX_PAIRS && (
    <span class="muted">
      the busiest {MAX_PAIRS} of {formatNumber(pairs.length)}
    </span>
  );
  return (
    <Card title="Between lanes" aside={aside}>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th>From → to</th>
              <td />
              {FIGURES.map(({ label, definition }) => (
                <th key={label} title={definition}>
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {pairs.slice(0, MAX_PAIRS).map((pair) => {
              const { from, to } = pair;
              return (
                <tr key={`${from} ${to}`}>
                  <th scope="row">
                    <bdi>{formatActorName(from)}</bdi> → <bdi>{to}</bdi>
                  </th>
                  <td class="volume">
                    <div style={{ width: `${(100 * pair.sent) / maxSent}%` }} />
                  </td>
                  {FIGURES.map((figure) => (
                    <td key={figure.label}>
                      <button
                        type="button"
                        class="plain"
                        title={`${figure.detail(pair)}\n${figure.definition}`}
                        onClick={() =>
                          list(`${figure.drillDown[1]}, ${formatRouteLabel(pair)}`, {
                            selection: figure.drillDown[0],
                            from,
                            to,
                          })
                        }
                      >
                        {figure.value(pair)}
                      </button>
                    </td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
