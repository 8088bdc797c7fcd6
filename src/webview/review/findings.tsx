import { truncateToLine, formatCount } from '../../common/text.ts';
import type { Comment, FindingRow, ReviewRow } from '../../core/api.ts';
import { Card } from '../shared/card.tsx';
import { Button, ColoredIcon, Pill } from '../shared/controls.tsx';
import {
  getFindingIcon,
  formatFindingStatus,
  type IconName,
  formatActorName,
  removeBidiOverrides,
} from '../shared/labels.ts';
import type { DispatchReviewAction, SectionProps } from './model.ts';

const VERDICTS: Record<ReviewRow['status'], [label: string, icon: IconName]> = {
  approve: ['approved', ['pass', 'charts.green']],
  request_changes: ['asked for changes', ['request-changes', 'charts.red']],
  comment: ['commented', ['comment']],
};

export function CommentList({ comments, dispatch }: { comments: Comment[]; dispatch: DispatchReviewAction }) {
  const openComment = ({ source: id, path, line, side }: Comment) =>
    dispatch(
      id.startsWith('D-') && path !== null
        ? { type: 'openFile', id, path, line, side }
        : { type: 'open', id, line },
    );
  return (
    <ul class="entries">
      {comments.map((comment) => (
        <li class="entry" key={comment.id}>
          <ColoredIcon icon={['comment']} />
          <div>
            <Button variant="link" onClick={() => openComment(comment)}>
              {removeBidiOverrides(comment.path ?? comment.source)}:{comment.line}
            </Button>{' '}
            <bdi>{truncateToLine(comment.text, 300)}</bdi>
          </div>
          <Button variant="link" onClick={() => dispatch({ type: 'deleteComment', id: comment.id })}>
            Delete
          </Button>
        </li>
      ))}
    </ul>
  );
}

export function CommentsCard({ model: { comments }, dispatch }: SectionProps) {
  if (comments.length === 0) return null;
  return (
    <Card title="Your comments" aside={<span class="muted">not sent until you re-brief</span>}>
      <CommentList comments={comments} dispatch={dispatch} />
    </Card>
  );
}

/** An author who disagrees with a finding says so here, and leaves it open. */
function LastReply({ finding: { replies } }: { finding: FindingRow }) {
  const last = replies.at(-1);
  if (!last?.text) return null;
  return (
    <bdi class="muted reply">
      {formatActorName(last.author, 'You')}: {removeBidiOverrides(truncateToLine(last.text, 200))}
    </bdi>
  );
}

export function FindingsCard({ model: { findings, reviews }, dispatch }: SectionProps) {
  if (findings.length + reviews.length === 0) return null;
  const openIds = findings.filter(({ allowedActions }) => allowedActions.includes('fix')).map(({ id }) => id);
  const latestReviews = [...new Map(reviews.map((review) => [review.lane, review])).values()];
  const aside = (
    <>
      <span class="muted">
        {findings.length > 0 && `${openIds.length} of ${formatCount(findings.length, 'finding')} open`}
      </span>
      {openIds.length > 0 && (
        <Button icon="tools" onClick={() => dispatch({ type: 'fix', ids: openIds })}>
          Hand Off to Fix
        </Button>
      )}
    </>
  );
  return (
    <Card title="Findings" aside={aside}>
      {latestReviews.length > 0 && (
        <div class="buttons">
          {latestReviews.map(({ lane, status }) => (
            <Pill
              key={lane}
              label={`${formatActorName(lane, 'You')} ${VERDICTS[status][0]}`}
              icon={VERDICTS[status][1]}
            />
          ))}
        </div>
      )}
      {findings.length > 0 && (
        <ul class="entries">
          {findings.map((finding) => (
            <li class="entry" key={finding.id}>
              <ColoredIcon icon={getFindingIcon(finding)} />
              <div class="link-row">
                <Button variant="link" onClick={() => dispatch({ type: 'open', id: finding.id })}>
                  <bdi>{removeBidiOverrides(truncateToLine(finding.title, 160))}</bdi>
                </Button>
                <bdi class="muted" dir="ltr">
                  {removeBidiOverrides([finding.file, finding.line].filter(Boolean).join(':'))}
                </bdi>
                <LastReply finding={finding} />
              </div>
              <span class="muted">
                {finding.status === 'open' ? finding.severity : formatFindingStatus(finding.status)}
              </span>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
