import { formatDuration } from '../../protocol/metrics.ts';
import { Card } from '../shared/card.tsx';
import { HANDOFF_APPEARANCES, removeBidiOverrides } from '../shared/labels.ts';
import type { Metrics } from './model.ts';

type WorkInterval = Metrics['timeline']['stints'][number];

const COLORS: Partial<Record<WorkInterval['status'], string>> = {
  active: 'blue',
  done: 'green',
  partial: 'yellow',
  blocked: 'red',
  declined: 'red',
};
const LEGEND = [
  ['blue', 'In progress'],
  ['green', 'Done'],
  ['yellow', 'Partly done'],
  ['red', 'Blocked or declined'],
  ['grey', 'Cancelled'],
];
const MAX_LEVELS = 4;
const DAY_MS = 86_400_000;

/** Work that a lane did side by side goes on levels, so that no bar hides another. */
function assignLevels(stints: WorkInterval[], now: number): { stint: WorkInterval; level: number }[] {
  const levelEnds: number[] = [];
  return stints.map((stint) => {
    const freeLevel = levelEnds.findIndex((end) => end <= stint.since);
    const nextLevel =
      levelEnds.length < MAX_LEVELS ? levelEnds.length : levelEnds.indexOf(Math.min(...levelEnds));
    const level = freeLevel >= 0 ? freeLevel : nextLevel;
    levelEnds[level] = stint.until ?? now;
    return { stint, level };
  });
}

export function LaneTimeline({
  metrics: { timeline, timeZone },
  open,
}: {
  metrics: Metrics;
  open: (id: string) => void;
}) {
  const { stints, isCut } = timeline;
  const now = Date.now();
  const start = stints[0]?.since ?? now;
  const length = Math.max(...stints.map(({ until }) => until ?? now), start + 60_000) - start;
  const toPercent = (ms: number) => `${(100 * Math.max(ms, 0)) / length}%`;
  const timeFormat = new Intl.DateTimeFormat(undefined, {
    timeZone,
    ...(now - start > DAY_MS / 2 && { month: 'short', day: 'numeric' }),
    ...(length < 7 * DAY_MS && { hour: 'numeric', minute: '2-digit' }),
    ...(length < 300_000 && { second: '2-digit' }),
  });
  const aside = <span class="muted">from take to return{isCut && `, the latest ${stints.length}`}</span>;
  return (
    <Card title="Lanes at work" aside={aside}>
      <div class="timeline">
        {[...Map.groupBy(stints, ({ lane }) => lane)].map(([lane, laneIntervals]) => (
          <div class="lane" key={lane} role="group" aria-label={lane}>
            <bdi title={lane}>{lane}</bdi>
            <div class="track">
              {assignLevels(laneIntervals, now).map(
                ({ stint: { id, status, objective, since, until }, level }) => (
                  <button
                    key={id}
                    type="button"
                    class={`mark ${COLORS[status] ?? 'grey'}`}
                    style={{
                      gridRow: String(level + 1),
                      marginLeft: toPercent(since - start),
                      width: toPercent((until ?? now) - since),
                    }}
                    title={`${id} ${removeBidiOverrides(objective)}\n${HANDOFF_APPEARANCES[status].label}, ${formatDuration((until ?? now) - since)}`}
                    onClick={() => open(id)}
                  />
                ),
              )}
            </div>
          </div>
        ))}
        <div class="times muted" aria-hidden="true">
          {[0, 0.5, 1].map((fraction) => (
            <span key={fraction}>{timeFormat.format(start + fraction * length)}</span>
          ))}
        </div>
      </div>
      <div class="legend">
        {LEGEND.map(([color, label]) => (
          <span key={color}>
            <i class={`mark ${color}`} />
            {label}
          </span>
        ))}
      </div>
    </Card>
  );
}
