import { truncateToLine } from '../../common/text.ts';
import { Card } from '../shared/card.tsx';
import { Button, ColoredIcon } from '../shared/controls.tsx';
import { HANDOFF_APPEARANCES, formatRouteLabel, removeBidiOverrides } from '../shared/labels.ts';
import type { SectionProps } from './model.ts';

export function ChainCard({ model: { chain, handoff }, dispatch }: SectionProps) {
  if (chain.length < 2) return null;
  const returnedCount = chain.filter(({ allowedActions }) => allowedActions.includes('signoff')).length;
  const signOff = () => dispatch({ type: 'command', name: 'signOffChain', revision: handoff.revision });
  const aside = returnedCount > 1 && (
    <Button icon="check-all" onClick={signOff}>
      Sign Off Chain ({returnedCount})
    </Button>
  );
  return (
    <Card title="Chain" aside={aside}>
      <ol class="entries">
        {chain.map(({ id, status, stage, from, to, objective }) => {
          const appearance = HANDOFF_APPEARANCES[stage === 'review' ? 'pending' : status];
          const name = (
            <>
              {id} <bdi>{removeBidiOverrides(truncateToLine(objective, 70))}</bdi>
            </>
          );
          return (
            <li class="entry" key={id} aria-current={id === handoff.id}>
              <ColoredIcon icon={appearance.icon} />
              <div class="link-row">
                {id === handoff.id ? (
                  <b>{name}</b>
                ) : (
                  <Button variant="link" onClick={() => dispatch({ type: 'open', id })}>
                    {name}
                  </Button>
                )}
                <span class="muted">{formatRouteLabel({ from, to })}</span>
              </div>
              <span class="muted">{appearance.label.toLowerCase()}</span>
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
