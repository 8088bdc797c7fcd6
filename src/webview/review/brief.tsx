import { formatCount } from '../../common/text.ts';
import type { Revision } from '../../core/handoffs/repository.ts';
import { BRIEF_FIELDS } from '../shared/brief-fields.tsx';
import { Card, Part } from '../shared/card.tsx';
import { formatActorName } from '../shared/labels.ts';
import { Markdown } from '../shared/markdown.tsx';

export function BriefCard({ brief }: { brief: Revision }) {
  const facts = `revision ${brief.number} by ${formatActorName(brief.author)} · ${brief.effort} effort · ${formatCount(brief.tokens, 'token')}`;
  return (
    <Card title="Brief" aside={<span class="muted">{facts}</span>}>
      {brief.note && (
        <Part title="Note">
          <Markdown text={brief.note} />
        </Part>
      )}
      {BRIEF_FIELDS.map(([part, title]) => (
        <Part key={part} title={title}>
          <Markdown text={brief[part]} />
        </Part>
      ))}
    </Card>
  );
}
