import type { ComponentChildren } from 'preact';
import { Button, Notice, TextField } from '../shared/controls.tsx';
import { useDraft, useRevisionHold } from '../shared/page.tsx';
import type { DispatchWorkflowAction } from './model.ts';

interface DecisionFormProps {
  dispatch: DispatchWorkflowAction;
  revision: number;
  /** A gate. */
  node?: string;
  /** Whether the steps before the gate can be sent back. */
  canSendBack?: boolean;
  children: ComponentChildren;
}

/** The person's decision on what `children` describe. The text is a note, or the reason for a rejection. */
export function DecisionForm({ dispatch, revision, node, canSendBack, children }: DecisionFormProps) {
  const [note = '', setNote] = useDraft<string>(`decide ${node}`);
  const clearNote = (succeeded: boolean) => succeeded && setNote(undefined);
  // A run's revision also counts the gates that open beside this one.
  const hold = useRevisionHold(revision, node === undefined);
  if (hold.isHeld) {
    return (
      <Notice kind="warning">
        This was revised after you opened it.{' '}
        <Button variant="link" onClick={hold.release}>
          Show Revision {revision}
        </Button>
      </Notice>
    );
  }
  return (
    <section class="decide" aria-label={node ? `Gate ${node}` : 'Approval'}>
      {children}
      <TextField
        label="Note"
        hint={`${node ? 'For the next task. ' : ''}Needed to ${canSendBack ? 'send back or ' : ''}reject.`}
        value={note}
        onInput={setNote}
      />
      <div class="buttons">
        <Button
          variant="primary"
          icon="check"
          onClick={() => dispatch({ type: 'accept', revision, node, note }).then(clearNote)}
        >
          Approve
        </Button>
        {canSendBack && node && (
          <Button
            icon="reply"
            disabled={note.trim() === ''}
            onClick={() => dispatch({ type: 'sendBack', revision, node, reason: note }).then(clearNote)}
          >
            Send Back
          </Button>
        )}
        <Button
          icon="close"
          disabled={note.trim() === ''}
          onClick={() => dispatch({ type: 'reject', revision, node, reason: note }).then(clearNote)}
        >
          Reject
        </Button>
      </div>
    </section>
  );
}
