import { formatCount, formatNumber } from '../../common/text.ts';
import type { ContextEntry } from '../../core/briefing/context-entries.ts';
import type { HandoffDetail } from '../../core/handoff-operations/detail.ts';
import { Card, Part } from '../shared/card.tsx';
import { Button } from '../shared/controls.tsx';
import { getArtifactAppearance, removeBidiOverrides } from '../shared/labels.ts';
import type { DispatchReviewAction } from './model.ts';

function ArtifactLink({
  artifact,
  dispatch,
}: {
  artifact: HandoffDetail['artifacts'][number];
  dispatch: DispatchReviewAction;
}) {
  const { id } = artifact;
  const { name, icon, size, drift } = getArtifactAppearance(artifact);
  return (
    <div class="link-row">
      <Button variant="link" icon={icon} onClick={() => dispatch({ type: 'open', id })}>
        {removeBidiOverrides(name)}
      </Button>
      <span class="muted">{artifact.linkedBy === 'return' ? `${size} · from the return` : size}</span>
      {drift && <span class="drift">{drift}</span>}
      {artifact.live === 'changed' && (
        <Button variant="link" onClick={() => dispatch({ type: 'compare', id })}>
          Compare
        </Button>
      )}
    </div>
  );
}

function ContextEntries({
  title,
  entries,
  dispatch,
}: {
  title: string;
  entries: ContextEntry[];
  dispatch: DispatchReviewAction;
}) {
  if (entries.length === 0) return null;
  return (
    <Part title={title}>
      {entries.map(({ id, label, tokens, newer }) => (
        <div class="link-row" key={id}>
          <Button variant="link" icon="note" onClick={() => dispatch({ type: 'open', id })}>
            {removeBidiOverrides(label)}
          </Button>
          {tokens > 0 && <span class="muted">{formatCount(tokens, 'token')}</span>}
          {newer && (
            <Button variant="link" onClick={() => dispatch({ type: 'open', id: newer })}>
              Newer version
            </Button>
          )}
        </div>
      ))}
    </Part>
  );
}

export function LinksCard({ handoff, dispatch }: { handoff: HandoffDetail; dispatch: DispatchReviewAction }) {
  const { artifacts, context, inherited, tokens } = handoff;
  if (artifacts.length + context.length + inherited.length === 0) return null;
  const sizes = `${formatCount(tokens.available, 'token')} available · ${formatNumber(tokens.pulled)} pulled`;
  return (
    <Card title="Linked" aside={<span class="muted">{sizes}</span>}>
      {artifacts.length > 0 && (
        <Part title="Artifacts">
          {artifacts.map((artifact) => (
            <ArtifactLink key={artifact.id} artifact={artifact} dispatch={dispatch} />
          ))}
        </Part>
      )}
      <ContextEntries title="Context" entries={context} dispatch={dispatch} />
      <ContextEntries title="Inherited" entries={inherited} dispatch={dispatch} />
    </Card>
  );
}
