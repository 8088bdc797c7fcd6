import { formatNumber } from '../../common/text.ts';
import { Card, Part } from '../shared/card.tsx';
import type { SectionProps } from './model.ts';

function Meter({
  title,
  value,
  max,
  maxLabel,
}: {
  title: string;
  value: number;
  max: number;
  maxLabel: string;
}) {
  return (
    <Part title={title}>
      <div class="link-row">
        <div
          class="meter"
          role="meter"
          aria-label={`${title} tokens`}
          aria-valuenow={value}
          aria-valuemax={max}
        >
          <div style={{ width: `${Math.min(100, (100 * value) / max)}%` }} />
        </div>
        <span>
          {formatNumber(value)}{' '}
          <span class="muted">
            {value > max ? `with ${formatNumber(max)} ${maxLabel}` : `of ${formatNumber(max)} ${maxLabel}`}
          </span>
        </span>
      </div>
    </Part>
  );
}

export function TokensCard({ model: { handoff, budgets } }: Pick<SectionProps, 'model'>) {
  const { tokens, brief } = handoff;
  return (
    <Card title="Tokens">
      <div class="meters">
        <Meter title="Brief" value={brief?.tokens ?? tokens.brief} max={budgets.brief} maxLabel="allowed" />
        {tokens.return > 0 && (
          <Meter title="Return" value={tokens.return} max={budgets.return} maxLabel="allowed" />
        )}
        {tokens.available > 0 && (
          <Meter title="Pulled" value={tokens.pulled} max={tokens.available} maxLabel="linked" />
        )}
      </div>
    </Card>
  );
}
