import { formatCount } from '../../common/text.ts';
import type { Return } from '../../core/handoffs/repository.ts';
import { RETURN_LIST_TITLES, RETURN_LISTS } from '../../protocol/returns.ts';
import { Card, Part } from '../shared/card.tsx';
import { HANDOFF_APPEARANCES } from '../shared/labels.ts';
import { Markdown } from '../shared/markdown.tsx';
import { StatusPill } from './header.tsx';

function ReturnContent({ returned }: { returned: Return }) {
  return (
    <>
      <Part title="Summary">
        <Markdown text={returned.summary} />
      </Part>
      {RETURN_LISTS.filter((list) => returned[list].length > 0).map((list) => (
        <Part key={list} title={RETURN_LIST_TITLES[list]}>
          <ul>
            {returned[list].map((entry) => (
              <li>
                <Markdown text={entry} />
              </li>
            ))}
          </ul>
        </Part>
      ))}
    </>
  );
}

interface ReturnProps {
  returned: Return;
  /** Those of the rounds before, which a later one may only add to. */
  earlier: Return[];
  isCurrent: boolean;
}

export function ReturnCard({ returned, earlier, isCurrent }: ReturnProps) {
  const aside = (
    <>
      {!isCurrent && <StatusPill status={returned.status} />}
      <span class="muted">
        by {returned.lane} for revision {returned.revision} · {formatCount(returned.tokens, 'token')}
      </span>
    </>
  );
  return (
    <Card title={isCurrent ? 'Return' : 'Earlier return'} aside={aside}>
      <ReturnContent returned={returned} />
      {earlier.toReversed().map((previous) => (
        <details key={previous.number}>
          <summary class="muted">
            Before that: {HANDOFF_APPEARANCES[previous.status].label.toLowerCase()} by {previous.lane}, for
            revision {previous.revision}
          </summary>
          <div class="difference">
            <ReturnContent returned={previous} />
          </div>
        </details>
      ))}
    </Card>
  );
}
