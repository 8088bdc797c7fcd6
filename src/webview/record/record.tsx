import { useEffect, useState } from 'preact/hooks';
import { truncateToLine, formatCount } from '../../common/text.ts';
import { Card } from '../shared/card.tsx';
import { Button, Notice, Pill } from '../shared/controls.tsx';
import { formatRelativeTime, joinLabels, removeBidiOverrides } from '../shared/labels.ts';
import { Markdown } from '../shared/markdown.tsx';
import { type PageProps, useDraft } from '../shared/page.tsx';
import { Select } from '../shared/select.tsx';
import { TextForm } from '../shared/text-form.tsx';
import { getRecordAppearance } from './appearance.ts';
import { DecisionConflict } from './conflict.tsx';
import type { DispatchRecordAction, RecordAction, RecordView, RecordWithContent } from './model.ts';

/** Rendering more would stall the page. The rest is one click away, as text. */
const MAX_RENDERED_LENGTH = 30_000;

const OUTCOMES: (readonly ['' | 'passed' | 'failed', string])[] = [
  ['', 'As the text says'],
  ['passed', 'Passed'],
  ['failed', 'Failed'],
];

function RecordBody({ record, dispatch }: { record: RecordWithContent; dispatch: DispatchRecordAction }) {
  const aside = (
    <>
      <span class="muted">{formatCount(record.tokens, 'token')}</span>
      <Button variant="link" onClick={() => dispatch({ type: 'openText', id: record.id })}>
        Open as Text
      </Button>
    </>
  );
  return (
    <Card title={record.content.length > MAX_RENDERED_LENGTH ? 'Its opening' : 'Text'} aside={aside}>
      <Markdown text={record.content.slice(0, MAX_RENDERED_LENGTH)} />
    </Card>
  );
}

export function RecordPage({ model, intent, dispatch }: PageProps<RecordView, RecordAction>) {
  const { record, newer } = model;
  const { id, status, lane, author, key, allowedActions } = record;
  const { label, icon } = getRecordAppearance(record);
  const canSettle = allowedActions.includes('settle');
  const [correction, setCorrection] = useDraft<string>('correction');
  const [answer = '', setAnswer] = useDraft<string>('answer');
  const [outcome, setOutcome] = useState<'' | 'passed' | 'failed'>('');
  const canCorrect = allowedActions.includes('correct') && !newer;
  const startCorrection = () => setCorrection(correction ?? record.content);
  useEffect(() => {
    if (intent?.name === 'correct' && canCorrect) startCorrection();
  }, [intent]);

  const facts = [
    key !== null && `version ${record.version}`,
    author !== lane && 'corrected by you',
    record.commit && `at ${record.commit.slice(0, 8)}`,
    record.task,
    formatRelativeTime(record.createdAt),
  ];
  return (
    <main>
      <h1>
        <bdi>{removeBidiOverrides(truncateToLine(key ?? record.title, 80))}</bdi>{' '}
        <span class="muted">{id}</span>
      </h1>
      <header>
        <div class="facts">
          <Pill label={status === 'current' ? label : `${label}, ${status}`} icon={icon} />
          <b>{record.to ? `${lane} → ${record.to}` : lane}</b>
          <span class="muted">{joinLabels(...facts)}</span>
        </div>
        {correction === undefined && !canSettle && (
          <div class="buttons">
            {allowedActions.includes('resolve') && (
              <Button variant="primary" icon="check" onClick={() => dispatch({ type: 'resolve' })}>
                Resolve
              </Button>
            )}
            {canCorrect && (
              <Button icon="edit" onClick={startCorrection}>
                Correct
              </Button>
            )}
            {allowedActions.includes('retract') && (
              <Button icon="discard" onClick={() => dispatch({ type: 'retract' })}>
                Retract
              </Button>
            )}
          </div>
        )}
      </header>
      {newer && (
        <Notice kind="info">
          There is a newer version.{' '}
          <Button variant="link" onClick={() => dispatch({ type: 'open', id: newer })}>
            Open {newer}
          </Button>
        </Notice>
      )}
      {correction !== undefined && (
        <Card
          title="Correct"
          aside={<span class="muted">Lanes that go by it are told, and this version is kept</span>}
        >
          {record.kind === 'check' && (
            <Select label="Outcome" value={outcome} options={OUTCOMES} onChange={setOutcome} />
          )}
          <TextForm
            label="Text"
            button="Save Correction"
            isAskedFor
            value={correction}
            onChange={setCorrection}
            send={(text) => dispatch({ type: 'correct', text, outcome: outcome || undefined })}
          />
        </Card>
      )}
      {correction === undefined &&
        (canSettle ? (
          <DecisionConflict model={model} dispatch={dispatch} />
        ) : (
          <RecordBody record={record} dispatch={dispatch} />
        ))}
      {record.answer && (
        <Card title="Answer">
          <Markdown text={record.answer} />
        </Card>
      )}
      {allowedActions.includes('answer') && (
        <TextForm
          label="Your answer"
          hint={`${lane} will read this`}
          button="Send Answer"
          value={answer}
          onChange={setAnswer}
          send={(text) => dispatch({ type: 'answer', text })}
        />
      )}
    </main>
  );
}
