import type { DeskEvent } from '../../core/api.ts';
import { Card } from '../shared/card.tsx';
import { formatRelativeTime, formatActorName, removeBidiOverrides } from '../shared/labels.ts';

const EVENT_LABELS: Record<string, string> = {
  sent: 'sent it',
  accepted: 'accepted it',
  rejected: 'rejected it',
  revision_rejected: 'rejected the revision',
  rebriefed: 're-briefed it',
  revised: 'revised it',
  taken: 'took it',
  returned: 'returned it',
  returned_outdated: 'returned it too early',
  signed_off: 'signed it off',
  merged: 'merged it',
  recaptured: 'captured its changes again',
  cancelled: 'cancelled it',
  undone: 'undid:',
  held: 'left it for you',
};

function TimelineEntry({ event: { type, actor, member, via, detail, at } }: { event: DeskEvent }) {
  const eventName = type.slice(type.indexOf('.') + 1);
  return (
    <li class="entry">
      <div>
        <b>{via === 'rule' ? 'A rule' : formatActorName(actor, member ?? 'You')}</b>{' '}
        {EVENT_LABELS[eventName] ?? eventName.replaceAll('_', ' ')}{' '}
        {detail && <bdi class="muted">{removeBidiOverrides(detail)}</bdi>}
      </div>
      <span class="muted" title={`${new Date(at).toLocaleString()}, through ${via}`}>
        {formatRelativeTime(at)}
      </span>
    </li>
  );
}

export function TimelineCard({ timeline }: { timeline: DeskEvent[] }) {
  return (
    <Card title="Timeline">
      <ol class="entries">
        {timeline
          .filter(({ type }) => type.startsWith('handoff.'))
          .map((event) => (
            <TimelineEntry key={event.seq} event={event} />
          ))}
      </ol>
    </Card>
  );
}
