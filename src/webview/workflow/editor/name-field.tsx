import { useEffect, useState } from 'preact/hooks';
import { LineField } from '../controls.tsx';

interface NameFieldProps {
  label: string;
  name: string;
  taken: string[];
  onRename: (name: string) => void;
}

/** A name that other things refer to. While what is typed is empty or taken, the last good name stands. */
export function NameField({ label, name, taken, onRename }: NameFieldProps) {
  const [invalidName, setInvalidName] = useState<string>();
  useEffect(() => setInvalidName(undefined), [name]);
  const onInput = (input: string) => {
    const candidate = input.replace(/[^\w-]/g, '_');
    const isValid = /^[A-Za-z]/.test(candidate) && (candidate === name || !taken.includes(candidate));
    setInvalidName(isValid ? undefined : candidate);
    if (isValid) onRename(candidate);
  };
  return (
    <div onFocusOut={() => setInvalidName(undefined)}>
      <LineField label={label} value={invalidName ?? name} onInput={onInput} />
      {invalidName !== undefined && (
        <span class="muted">It must start with a letter, and be unlike the others.</span>
      )}
    </div>
  );
}
