import { formatCount } from '../../common/text.ts';
import type { Brief } from '../../core/api.ts';
import { splitReceivers } from '../../protocol/receivers.ts';
import { Button, focusElement, TextField } from './controls.tsx';

export const BRIEF_FIELDS = [
  ['objective', 'Objective', 'What to achieve, and why'],
  ['output', 'Output', 'What to deliver, in what form'],
  ['sources', 'Sources', 'Where to look, which tools to use'],
  ['boundaries', 'Boundaries', 'What is out of scope or must not change'],
] as const;

interface BriefFieldsProps {
  brief: Brief;
  onChange: (change: Partial<Brief>) => void;
  focused?: boolean;
}

export function BriefFields({ brief, onChange, focused }: BriefFieldsProps) {
  return BRIEF_FIELDS.map(([part, title, hint]) => (
    <TextField
      key={part}
      label={title}
      hint={hint}
      required
      focused={focused && part === 'objective'}
      value={brief[part]}
      onInput={(text) => onChange({ [part]: text })}
    />
  ));
}

interface LaneFieldProps {
  value: string;
  lanes: string[];
  hint: string;
  onChange: (value: string) => void;
  focused?: boolean;
}

const MAX_SUGGESTED_LANES = 8;

/** Any name will do, so the lanes that exist are only offered. */
export function LaneField({ value, lanes, hint, onChange, focused }: LaneFieldProps) {
  const candidates = lanes.filter((lane) => lane !== value);
  // Typing brings the lanes that match to the front, so that each can be reached.
  const isMatch = (lane: string) =>
    Number(candidates.length > MAX_SUGGESTED_LANES && lane.includes(value.trim().toLowerCase()));
  const suggestions = candidates.toSorted((a, b) => isMatch(b) - isMatch(a)).slice(0, MAX_SUGGESTED_LANES);
  const receivers = /\S\s+\S/.test(value) ? splitReceivers(value, (name) => lanes.includes(name)) : [];
  return (
    <div class="field">
      <span>To</span>
      <div class="buttons">
        <input
          type="text"
          aria-label="To"
          placeholder={hint}
          size={28}
          required
          ref={focused ? focusElement : undefined}
          value={value}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
        {suggestions.length > 0 && <span class="muted">or</span>}
        {suggestions.map((lane) => (
          <Button key={lane} variant="link" onClick={() => onChange(lane)}>
            {lane}
          </Button>
        ))}
        {candidates.length > suggestions.length && (
          <span class="muted">and {candidates.length - suggestions.length} more</span>
        )}
      </div>
      {receivers.length > 0 && (
        <div class="muted" role="status">
          {formatCount(receivers.length, 'lane')}: {receivers.join(', ')}
        </div>
      )}
    </div>
  );
}
