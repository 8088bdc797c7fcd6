import type { HandoffDetail } from '../../core/handoff-operations/detail.ts';
import type { Brief, Revision } from '../../core/handoffs/repository.ts';
import { BRIEF_FIELDS, BriefFields, LaneField } from '../shared/brief-fields.tsx';
import { Card } from '../shared/card.tsx';
import { Button, Form, Notice, TextField } from '../shared/controls.tsx';
import { CommentList } from './findings.tsx';
import type { DispatchReviewAction, ReviewModel } from './model.ts';

export interface RebriefDraft extends Brief {
  note: string;
  to: string;
  /** The revision that the person has read. */
  revision: number;
}

export function createRebriefDraft(
  { objective, output, sources, boundaries, number }: Revision,
  to: string,
): RebriefDraft {
  return { objective, output, sources, boundaries, note: '', to, revision: number };
}

interface RebriefProps {
  model: ReviewModel;
  brief: Revision;
  draft: RebriefDraft;
  onChange: (draft: RebriefDraft | undefined) => void;
  dispatch: DispatchReviewAction;
}

export function RebriefForm({
  model: { handoff, lanes, comments },
  brief,
  draft,
  onChange,
  dispatch,
}: RebriefProps) {
  const isOutdated = draft.revision !== brief.number;
  const isChanged =
    draft.note.trim() !== '' ||
    draft.to !== handoff.to ||
    comments.length > 0 ||
    BRIEF_FIELDS.some(([part]) => draft[part] !== brief[part]);
  const submitForm = async () =>
    isChanged && !isOutdated && (await dispatch({ type: 'rebrief', ...draft })) && onChange(undefined);
  return (
    <Card title="Re-brief" aside={<span class="muted">your version is accepted as it is sent</span>}>
      <Form onSubmit={submitForm}>
        <TextField
          label="Note"
          hint="What changed, and why"
          focused
          value={draft.note}
          onInput={(note) => onChange({ ...draft, note })}
        />
        {comments.length > 0 && (
          <div class="field">
            <span>Comments that go with it</span>
            <CommentList comments={comments} dispatch={dispatch} />
          </div>
        )}
        <LaneField
          value={draft.to}
          lanes={lanes}
          hint="A lane"
          onChange={(to) => onChange({ ...draft, to })}
        />
        <BriefFields brief={draft} onChange={(change) => onChange({ ...draft, ...change })} />
        {isOutdated && (
          <Notice kind="warning">
            Revision {brief.number} arrived while you were writing, and is shown below.{' '}
            <Button variant="link" onClick={() => onChange({ ...draft, revision: brief.number })}>
              Keep my text anyway
            </Button>
          </Notice>
        )}
        <div class="buttons in-reach">
          <Button variant="primary" icon="send" disabled={isOutdated || !isChanged}>
            Send Re-brief
          </Button>
          <Button onClick={() => onChange(undefined)}>Discard</Button>
        </div>
      </Form>
    </Card>
  );
}

interface RejectProps {
  handoff: HandoffDetail;
  reason: string;
  /** Whether a revision has arrived that the person has not been shown. */
  isHeld: boolean;
  onChange: (reason: string | undefined) => void;
  dispatch: DispatchReviewAction;
}

export function RejectForm({ handoff: { from, revision }, reason, isHeld, onChange, dispatch }: RejectProps) {
  const submitForm = async () =>
    !isHeld && (await dispatch({ type: 'reject', revision, reason })) && onChange(undefined);
  return (
    <Card title="Reject">
      <Form onSubmit={submitForm}>
        <TextField
          label="Reason"
          hint={`${from} will read this`}
          required
          focused
          value={reason}
          onInput={onChange}
        />
        <div class="buttons">
          <Button variant="primary" icon="close" disabled={isHeld || reason.trim() === ''}>
            Reject
          </Button>
          <Button onClick={() => onChange(undefined)}>Cancel</Button>
        </div>
      </Form>
    </Card>
  );
}
