import { diffWordsWithSpace } from 'diff';
import { useMemo } from 'preact/hooks';
import { findCharacterStart } from '../../common/text.ts';
import type { HandoffDetail, Revision } from '../../core/api.ts';
import { BRIEF_FIELDS } from '../shared/brief-fields.tsx';
import { Card, Part } from '../shared/card.tsx';
import { formatRelativeTime, formatActorName } from '../shared/labels.ts';
import { revealInvisibleCharacters } from '../shared/markdown-segments.ts';

/** Past this many edits a text was rewritten, and is easier to read whole. */
const MAX_EDITS = 300;

const CONTEXT_LENGTH = 120;

/** Shortens unchanged text, so that the changes to a long brief fit on one screen. The brief below is whole. */
function elideMiddle(text: string): string {
  if (text.length <= 3 * CONTEXT_LENGTH) return text;
  const start = text.slice(0, findCharacterStart(text, CONTEXT_LENGTH));
  return `${start} […] ${text.slice(findCharacterStart(text, text.length - CONTEXT_LENGTH))}`;
}

function WordDiff({ before, after }: { before: string; after: string }) {
  const pieces = useMemo(
    () => diffWordsWithSpace(before, after, { maxEditLength: MAX_EDITS }),
    [before, after],
  );
  return (
    <div class="word-diff" dir="auto">
      {pieces?.map(({ added, removed, value }) => {
        if (added) return <ins>{value}</ins>;
        return removed ? <del>{value}</del> : elideMiddle(value);
      }) ?? [<del>{before}</del>, <ins>{after}</ins>]}
    </div>
  );
}

function RevisionDiff({ before, after }: { before: Revision; after: Revision }) {
  const changed = BRIEF_FIELDS.filter(([part]) => before[part] !== after[part]);
  return (
    <div class="difference">
      {changed.map(([part, title]) => (
        <Part key={part} title={title}>
          <WordDiff
            before={revealInvisibleCharacters(before[part])}
            after={revealInvisibleCharacters(after[part])}
          />
        </Part>
      ))}
      {before.effort !== after.effort && (
        <Part title="Effort">
          <WordDiff before={before.effort} after={after.effort} />
        </Part>
      )}
      {changed.length === 0 && <span class="muted">The four parts stayed as they were.</span>}
      {after.note && (
        <Part title="Note">
          <div class="word-diff" dir="auto">
            {revealInvisibleCharacters(after.note)}
          </div>
        </Part>
      )}
    </div>
  );
}

export function RevisionsCard({ handoff }: { handoff: HandoffDetail }) {
  const { revisions, revision, revisionInForce, isProposal, stage } = handoff;
  if (revisions.length < 2) return null;
  const steps = revisions.flatMap((after, index) => {
    // A proposal is judged against what it would replace, not against an earlier proposal.
    const isProposed = isProposal && after.number === revision;
    const before = isProposed
      ? revisions.find(({ number }) => number === revisionInForce)
      : revisions[index - 1];
    return before ? [{ before, after }] : [];
  });
  return (
    <Card title="What changed in the brief">
      {steps.reverse().map(({ before, after }) => (
        <details key={after.number} open={stage === 'review' && (!isProposal || after.number === revision)}>
          <summary>
            Revision {before.number} → {after.number}{' '}
            <span class="muted">
              by {formatActorName(after.author)} · {formatRelativeTime(after.createdAt)}
            </span>
          </summary>
          <RevisionDiff before={before} after={after} />
        </details>
      ))}
    </Card>
  );
}
