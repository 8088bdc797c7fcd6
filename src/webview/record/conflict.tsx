import { Card } from '../shared/card.tsx';
import { Button, Notice } from '../shared/controls.tsx';
import { Markdown } from '../shared/markdown.tsx';
import { useDraft } from '../shared/page.tsx';
import { TextForm } from '../shared/text-form.tsx';
import type { DispatchRecordAction, RecordView } from './model.ts';

export function DecisionConflict({
  model: { record, rivals },
  dispatch,
}: {
  model: RecordView;
  dispatch: DispatchRecordAction;
}) {
  const [ruling = '', setRuling] = useDraft<string>('ruling');
  return (
    <>
      <Notice kind="warning">These decisions disagree. Each lane is told what you settle on.</Notice>
      {[record, ...rivals].map(({ id, lane, task, content }) => (
        <Card
          key={id}
          title={`${lane} decided${task ? ` in ${task}` : ''}`}
          aside={
            <Button onClick={() => dispatch({ type: 'settle', id, task: record.task ?? undefined })}>
              Choose This
            </Button>
          }
        >
          <Markdown text={content} />
        </Card>
      ))}
      <TextForm
        label="Or decide in your own words"
        button="Settle"
        value={ruling}
        onChange={setRuling}
        send={(text) => dispatch({ type: 'settle', id: record.id, text })}
      />
    </>
  );
}
