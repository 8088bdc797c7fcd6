import { Button, Form, TextField } from './controls.tsx';

interface TextFormProps {
  label: string;
  hint?: string;
  button: string;
  value: string;
  /** Undefined discards the text, which also happens once it has been sent. */
  onChange: (value: string | undefined) => void;
  send: (text: string) => Promise<boolean>;
  /** It was opened by a button, so it takes the keyboard and can be closed again. */
  isAskedFor?: boolean;
}

/** One multi-line field and its button. */
export function TextForm({ label, hint, button, value, onChange, send, isAskedFor }: TextFormProps) {
  return (
    <Form onSubmit={async () => (await send(value)) && onChange(undefined)}>
      <TextField label={label} hint={hint} required focused={isAskedFor} value={value} onInput={onChange} />
      <div class="buttons">
        <Button variant="primary" disabled={value.trim() === ''}>
          {button}
        </Button>
        {isAskedFor && <Button onClick={() => onChange(undefined)}>Cancel</Button>}
      </div>
    </Form>
  );
}
