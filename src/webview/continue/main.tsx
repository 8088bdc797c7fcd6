import { useState } from 'preact/hooks';
import { truncateToLine, formatCount, formatNumber } from '../../common/text.ts';
import { countTokens } from '../../common/tokens.ts';
import { Card, Part } from '../shared/card.tsx';
import { Button, Form, Notice, TextField } from '../shared/controls.tsx';
import { FileLinks } from '../shared/files.tsx';
import { removeBidiOverrides } from '../shared/labels.ts';
import { type PageProps, startPage } from '../shared/page.tsx';
import { Select } from '../shared/select.tsx';
import type { ContinueAction, ContinueBrief, ContinueModel } from './model.ts';
import './continue.css';

type Props = PageProps<ContinueModel, ContinueAction>;

const FIELDS = [
  ['objective', 'Objective'],
  ['note', 'Where the work stands'],
  ['output', 'Output'],
  ['sources', 'Sources'],
  ['boundaries', 'Boundaries'],
] as const;

function StoredContentCard({ model: { textTokens, ending, uncommitted }, dispatch }: Props) {
  return (
    <Card
      title="Stored with the brief"
      aside={<span class="muted">nothing is stored until you continue</span>}
    >
      <Part title="Conversation">
        <Button variant="link" onClick={() => dispatch({ type: 'showText' })}>
          Read all {formatCount(textTokens, 'token')}
        </Button>
        <pre class="ending" tabIndex={0} aria-label="The end of the conversation">
          <span>{removeBidiOverrides(ending)}</span>
        </pre>
      </Part>
      <Part title="Diff">
        {uncommitted.length === 0 ? (
          'Nothing is uncommitted.'
        ) : (
          <FileLinks files={uncommitted} onOpen={(path) => dispatch({ type: 'showFile', path })} />
        )}
      </Part>
    </Card>
  );
}

function ContinuePage({ model, dispatch }: Props) {
  // The extension keeps each edit, so the model has them after a reload.
  const [{ brief, successor }, setForm] = useState({ brief: model.brief, successor: model.successor });
  const [isSending, setSending] = useState(false);
  function updateForm(change: { brief?: ContinueBrief; successor?: string }) {
    const form = { brief, successor, ...change };
    setForm(form);
    void dispatch({ type: 'edit', ...form });
  }
  const tokenCount = FIELDS.reduce((sum, [part]) => sum + countTokens(brief[part]), 0);
  const sizeLabel = `${formatNumber(tokenCount)} of ${formatCount(model.budget, 'token')}`;
  const cannotSend = isSending || FIELDS.some(([part]) => part !== 'note' && brief[part].trim() === '');
  async function submitForm() {
    if (cannotSend) return;
    setSending(true);
    await dispatch({ type: 'continue', brief, successor });
    setSending(false);
  }
  return (
    <main>
      <h1>
        <bdi>{removeBidiOverrides(truncateToLine(model.title, 120))}</bdi>
      </h1>
      <header>
        <span class="muted">
          {model.agent} stopped in the worktree {removeBidiOverrides(model.worktree)}
        </span>
        <div class="buttons">
          <Button variant="primary" icon="play" disabled={cannotSend} onClick={submitForm}>
            Continue in {model.successors.find(([id]) => id === successor)?.[1]}
          </Button>
          <Button onClick={() => dispatch({ type: 'discard' })}>Discard</Button>
        </div>
      </header>
      {model.notices.map((notice) => (
        <Notice key={notice} kind="info">
          {notice}
        </Notice>
      ))}
      <Card title="Draft brief" aside={<span class="muted">{sizeLabel}</span>}>
        <Form onSubmit={submitForm}>
          <Select
            label="Agent"
            value={successor}
            options={model.successors}
            onChange={(selected) => updateForm({ successor: selected })}
          />
          {FIELDS.map(([part, label]) => (
            <TextField
              key={part}
              label={label}
              required={part !== 'note'}
              value={brief[part]}
              onInput={(text) => updateForm({ brief: { ...brief, [part]: text } })}
            />
          ))}
        </Form>
      </Card>
      <StoredContentCard model={model} dispatch={dispatch} />
    </main>
  );
}

startPage(ContinuePage);
