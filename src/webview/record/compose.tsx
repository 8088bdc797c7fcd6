import { truncateToLine } from '../../common/text.ts';
import { EVERYONE } from '../../protocol/lanes.ts';
import { Card } from '../shared/card.tsx';
import { Button, Form, TextField } from '../shared/controls.tsx';
import { removeBidiOverrides } from '../shared/labels.ts';
import { useDraft } from '../shared/page.tsx';
import { Select } from '../shared/select.tsx';
import { RECORD_KINDS, RECORD_APPEARANCES } from './appearance.ts';
import type { DispatchRecordAction, NewRecord, RecordDraft } from './model.ts';

export function NewRecordPage({
  model: { task, lanes },
  dispatch,
}: {
  model: NewRecord;
  dispatch: DispatchRecordAction;
}) {
  const [draft = { kind: 'decision', text: '' }, setDraft] = useDraft<RecordDraft>('record');
  const { kind, text, key = '', to = EVERYONE } = draft;
  const isKeyed = kind === 'note' || kind === 'decision';
  const isAddressed = kind === 'message';
  async function submitRecord(): Promise<void> {
    const extras = { key: (isKeyed && key.trim()) || undefined, to: isAddressed ? to : undefined };
    if (await dispatch({ type: 'add', kind, text, ...extras })) setDraft(undefined);
  }
  const scope = task
    ? `${task.id} ${removeBidiOverrides(truncateToLine(task.goal, 70))}`
    : 'outside any task';
  return (
    <main>
      <Card title="New record" aside={<bdi class="muted">{scope}</bdi>}>
        <Form onSubmit={submitRecord}>
          <div class="fields">
            <Select
              label="Kind"
              value={kind}
              options={RECORD_KINDS.map((option) => [option, RECORD_APPEARANCES[option].label])}
              onChange={(selected) => setDraft({ ...draft, kind: selected })}
            />
            {isKeyed && (
              <label class="field">
                <span>Key</span>
                <input
                  type="text"
                  placeholder={kind === 'note' ? 'plan/api' : 'storage'}
                  value={key}
                  onInput={(event) => setDraft({ ...draft, key: event.currentTarget.value })}
                />
              </label>
            )}
            {isAddressed && (
              <Select
                label="To"
                value={to}
                options={[[EVERYONE, 'All lanes'], ...lanes.map((lane) => [lane, lane] as const)]}
                onChange={(selected) => setDraft({ ...draft, to: selected })}
              />
            )}
          </div>
          <TextField
            label="Text"
            hint={RECORD_APPEARANCES[kind].hint}
            required
            focused
            value={text}
            onInput={(input) => setDraft({ ...draft, text: input })}
          />
          <div class="buttons">
            <Button variant="primary" icon="add" disabled={text.trim() === ''}>
              Add
            </Button>
          </div>
        </Form>
      </Card>
    </main>
  );
}
