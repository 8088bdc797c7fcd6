import type { ComponentChildren } from 'preact';
import { Button, Icon, Pill } from '../shared/controls.tsx';
import { removeBidiOverrides } from '../shared/labels.ts';
import type { Appearance } from './appearance.ts';
import type { DispatchWorkflowAction, WorkflowCommand } from './model.ts';

interface HeadingProps {
  id?: string;
  name: string;
  appearance: Appearance;
  facts?: ComponentChildren;
  children?: ComponentChildren;
}

export function Heading({ id, name, appearance, facts, children }: HeadingProps) {
  return (
    <header>
      <div class="facts">
        <h1>
          <span class="muted">{id}</span> <bdi>{removeBidiOverrides(name)}</bdi>
        </h1>
        <Pill {...appearance} />
        {facts}
      </div>
      <div class="buttons">{children}</div>
    </header>
  );
}

interface ToolButtonProps {
  icon: string;
  label: string;
  onClick: () => unknown;
  disabled?: boolean;
}

export function ToolButton({ icon, label, onClick, disabled }: ToolButtonProps) {
  return (
    <button type="button" class="tool" title={label} aria-label={label} onClick={onClick} disabled={disabled}>
      <Icon name={icon} />
    </button>
  );
}

export function CommandButton({
  dispatch,
  name,
  icon,
  children,
}: {
  dispatch: DispatchWorkflowAction;
  name: WorkflowCommand;
  icon: string;
  children: string;
}) {
  return (
    <Button icon={icon} onClick={() => dispatch({ type: 'command', name })}>
      {children}
    </Button>
  );
}

export function ItemLink({ dispatch, id }: { dispatch: DispatchWorkflowAction; id: string }) {
  return (
    <Button variant="link" onClick={() => dispatch({ type: 'open', id })}>
      {id}
    </Button>
  );
}

interface LineFieldProps {
  label: string;
  value: string;
  hint?: string;
  /** The id of a `datalist`. */
  list?: string;
  onInput: (value: string) => void;
}

export function LineField({ label, value, hint, list, onInput }: LineFieldProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        type="text"
        aria-label={label}
        placeholder={hint}
        list={list}
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </label>
  );
}

export function Suggestions({ id, values }: { id: string; values: string[] }) {
  return (
    <datalist id={id}>
      {values.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}
