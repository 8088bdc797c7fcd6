import { formatNumber } from '../../common/text.ts';
import { Card } from '../shared/card.tsx';
import { getAxisMax, createBucketFormatters, formatCompactNumber } from './format.ts';
import type { Bucket, ItemQuery, ListItems, Metrics } from './model.ts';

export interface Series {
  label: string;
  definition: string;
  /** A class in dashboard.css. */
  color: string;
  selection: ItemQuery['selection'];
  value(bucket: Bucket): number;
}

const MAX_TICKS = 5;

/** Stacked bars over the period. The legend gives each series' total. */
export function BarChart({
  title,
  series,
  metrics,
  list,
}: {
  title: string;
  series: Series[];
  metrics: Metrics;
  list: ListItems;
}) {
  const { buckets } = metrics;
  const { tick, name } = createBucketFormatters(metrics);
  const getBarHeight = (bucket: Bucket) => series.reduce((sum, entry) => sum + entry.value(bucket), 0);
  const axisMax = getAxisMax(Math.max(...buckets.map(getBarHeight)));
  const tickInterval = Math.ceil(buckets.length / MAX_TICKS);
  return (
    <Card title={title} aside={<span class="muted">per {metrics.unit}</span>}>
      <div class="chart">
        <div class="scale muted" aria-hidden="true">
          {[axisMax, axisMax / 2, 0].map((value) => (
            <span key={value}>{formatCompactNumber(value)}</span>
          ))}
        </div>
        <div class="bars">
          {buckets.map((bucket, index) => (
            <div class="bar" key={bucket.since}>
              {series
                .filter((entry) => entry.value(bucket) > 0)
                .map((entry) => {
                  const { since, until } = bucket;
                  const caption = `${entry.label}, ${name(bucket)}`;
                  return (
                    <button
                      key={entry.label}
                      type="button"
                      class={`mark ${entry.color}`}
                      style={{ height: `${(100 * entry.value(bucket)) / axisMax}%` }}
                      title={`${caption}: ${formatNumber(entry.value(bucket))}\n${entry.definition}`}
                      onClick={() => list(caption, { selection: entry.selection, since, until })}
                    />
                  );
                })}
              {(buckets.length - 1 - index) % tickInterval === 0 && (
                <span class="tick muted">{tick(bucket)}</span>
              )}
            </div>
          ))}
        </div>
      </div>
      <div class="legend">
        {series.map((entry) => (
          <button
            key={entry.label}
            type="button"
            class="plain"
            title={entry.definition}
            onClick={() => list(entry.label, { selection: entry.selection })}
          >
            <i class={`mark ${entry.color}`} />
            {entry.label}{' '}
            <b>{formatCompactNumber(buckets.reduce((sum, bucket) => sum + entry.value(bucket), 0))}</b>
          </button>
        ))}
      </div>
    </Card>
  );
}
