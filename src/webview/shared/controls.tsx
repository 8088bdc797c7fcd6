import type { ComponentChildren } from 'preact';
import type { IconName } from './labels.ts';

export function Icon({ name }: { name: string }) {
  return <span class={`codicon codicon-${name}`} aria-hidden="true" />;
}

/** A theme colour's id, as CSS. */
export const toCssColor = (id: string): string => `var(--vscode-${id.replace('.', '-')})`;

export function ColoredIcon({ icon: [name, color = 'descriptionForeground'] }: { icon: IconName }) {
  const style = { color: toCssColor(color) };
  return <span class={`codicon codicon-${name}`} style={style} aria-hidden="true" />;
}

export function Pill({
  label,
  icon: [name, color = 'descriptionForeground'],
}: {
  label: string;
  icon: IconName;
}) {
  return (
    <span class="pill" style={{ '--accent': toCssColor(color) }}>
      <Icon name={name} />
      {label}
    </span>
  );
}

interface ButtonProps {
  children: ComponentChildren;
  icon?: string;
  variant?: 'primary' | 'secondary' | 'link';
  /** A button without this submits its form. */
  onClick?: () => unknown;
  disabled?: boolean;
  /** Whether the second click of a double click counts too, as on a button that steps through something. */
  isRepeatable?: boolean;
}

export function Button({
  children,
  icon,
  variant = 'secondary',
  onClick,
  disabled,
  isRepeatable,
}: ButtonProps) {
  // The second click would act twice, or on another button that the first click has put under the pointer.
  const handleClick = (event: MouseEvent) =>
    event.detail > 1 && !isRepeatable ? event.preventDefault() : onClick?.();
  return (
    <button type={onClick ? 'button' : 'submit'} class={variant} onClick={handleClick} disabled={disabled}>
      {icon && <Icon name={icon} />}
      <span>{children}</span>
    </button>
  );
}

export function Notice({
  kind,
  children,
}: {
  kind: 'info' | 'warning' | 'error';
  children: ComponentChildren;
}) {
  return (
    <div class={`notice ${kind}`} role={kind === 'error' ? 'alert' : 'status'}>
      <Icon name={kind} />
      <div>{children}</div>
    </div>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
  hint?: string;
  required?: boolean;
  focused?: boolean;
}

export const focusElement = (element: HTMLElement | null) => element?.focus();

/** A multi-line input that grows with its text. */
export function TextField({ label, value, onInput, hint, required, focused }: FieldProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <textarea
        dir="auto"
        aria-label={label}
        placeholder={hint}
        required={required}
        ref={focused ? focusElement : undefined}
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </label>
  );
}

/** A form that Ctrl+Enter also submits. */
export function Form({ onSubmit, children }: { onSubmit: () => unknown; children: ComponentChildren }) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !event.repeat)
          event.currentTarget.requestSubmit();
      }}
    >
      {children}
    </form>
  );
}
