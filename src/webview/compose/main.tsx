import { useState } from 'preact/hooks';
import { truncateToLine } from '../../common/text.ts';
import { BriefFields, LaneField } from '../shared/brief-fields.tsx';
import { Card } from '../shared/card.tsx';
import { Button, Form, Icon } from '../shared/controls.tsx';
import { removeBidiOverrides } from '../shared/labels.ts';
import { type PageProps, startPage, useDraft } from '../shared/page.tsx';
import { Select } from '../shared/select.tsx';
import type { ComposeAction, ComposeModel, BriefDraft } from './model.ts';

const BLANK_DRAFT: BriefDraft = {
  to: '',
  objective: '',
  output: 'The change, and a short summary of it.',
  sources: 'This repository, and anything linked here.',
  boundaries: 'Change nothing that the objective does not call for.',
  effort: 'deep',
  task: '',
  withChanges: false,
};

function ComposePage({ model, dispatch }: PageProps<ComposeModel, ComposeAction>) {
  const [draft = { ...BLANK_DRAFT, ...model.start }, setDraft] = useDraft<BriefDraft>('brief');
  const [isSending, setSending] = useState(false);
  const updateDraft = (changes: Partial<BriefDraft>) => setDraft({ ...draft, ...changes });
  function closeForm(): void {
    setDraft(undefined);
    void dispatch({ type: 'close' });
  }
  async function sendBrief(): Promise<void> {
    if (isSending) return;
    setSending(true);
    if (await dispatch({ type: 'send', draft })) closeForm();
    else setSending(false);
  }
  const toRelativePath = (path: string) =>
    (path.startsWith(model.worktree) && path.slice(model.worktree.length + 1)) || path;
  const links = [
    ...model.selections.map(({ id, name }) => ({ artifact: id, name, icon: 'selection' })),
    ...model.artifacts.map((artifact) => ({ artifact, name: toRelativePath(artifact), icon: 'file' })),
  ];
  return (
    <main>
      <Card title={model.title} aside={<span class="muted">your brief needs no review</span>}>
        <Form onSubmit={sendBrief}>
          <LaneField
            value={draft.to}
            lanes={model.lanes}
            hint="codex, or several: codex, claude"
            focused={!model.start.to}
            onChange={(to) => updateDraft({ to })}
          />
          <BriefFields brief={draft} onChange={updateDraft} focused={Boolean(model.start.to)} />
          <div class="field">
            <span>Linked</span>
            {model.findings.map(({ id, title }) => (
              <div class="link-row" key={id}>
                <Icon name="bug" /> <b>{id}</b> <bdi>{removeBidiOverrides(title)}</bdi>
              </div>
            ))}
            {links.map(({ artifact, name, icon }) => (
              <div class="link-row" key={artifact}>
                <Icon name={icon} /> <bdi>{removeBidiOverrides(name)}</bdi>
                <Button variant="link" onClick={() => dispatch({ type: 'unlink', artifact })}>
                  Remove
                </Button>
              </div>
            ))}
            <div class="link-row">
              <Button variant="link" icon="add" onClick={() => dispatch({ type: 'link' })}>
                Link Files…
              </Button>
              <label class="buttons">
                <input
                  type="checkbox"
                  checked={draft.withChanges}
                  onChange={(event) => updateDraft({ withChanges: event.currentTarget.checked })}
                />
                Attach my uncommitted changes
              </label>
            </div>
          </div>
          <div class="buttons">
            <Select
              label="Effort"
              value={draft.effort}
              options={[
                ['deep', 'Deep: as much as it takes'],
                ['comparison', 'Comparison: 2 to 4 workers'],
                ['lookup', 'Lookup: 3 to 10 tool calls'],
              ]}
              onChange={(effort) => updateDraft({ effort })}
            />
            {model.tasks.length > 0 && (
              <Select
                label="Task"
                value={draft.task}
                options={[
                  ['', model.follows ? `That of ${model.follows}` : 'None'],
                  ...model.tasks.map(
                    ({ id, goal }) => [id, `${id} ${removeBidiOverrides(truncateToLine(goal, 40))}`] as const,
                  ),
                ]}
                onChange={(task) => updateDraft({ task })}
              />
            )}
          </div>
          <div class="buttons in-reach">
            <Button variant="primary" icon="send" disabled={isSending}>
              Hand Off
            </Button>
            <Button onClick={closeForm}>Discard</Button>
          </div>
        </Form>
      </Card>
    </main>
  );
}

startPage(ComposePage);
