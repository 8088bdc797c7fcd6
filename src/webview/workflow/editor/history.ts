import type { Definition } from '../../../core/api.ts';

/** The page stores its history on each change, so a large graph keeps fewer steps. */
const MAX_STORED_NODES = 3000;
const MIN_STEPS = 15;

export interface EditHistory {
  past: Definition[];
  present: Definition;
  future: Definition[];
  /** The field that was last typed in. A run of typing is one step. */
  field?: string;
}

export function recordEdit(history: EditHistory, present: Definition, field?: string): EditHistory {
  if (present === history.present) return history;
  const maxSteps = Math.max(MIN_STEPS, Math.floor(MAX_STORED_NODES / (present.nodes.length + 10)));
  const isSameStep = field !== undefined && field === history.field;
  return {
    past: isSameStep ? history.past : [...history.past, history.present].slice(-maxSteps),
    present,
    future: [],
    field,
  };
}

export function undoEdit(history: EditHistory): EditHistory {
  const { past, present, future } = history;
  const previous = past.at(-1);
  return previous ? { past: past.slice(0, -1), present: previous, future: [present, ...future] } : history;
}

export function redoEdit(history: EditHistory): EditHistory {
  const [next, ...future] = history.future;
  return next ? { past: [...history.past, history.present], present: next, future } : history;
}

/** The extension's draft is written at once, and the page's history only later, so after a reload the draft wins. */
export function restoreHistory(saved: EditHistory | undefined, draft: Definition): EditHistory {
  if (!saved) return { past: [], present: draft, future: [] };
  return JSON.stringify(saved.present) === JSON.stringify(draft) ? saved : recordEdit(saved, draft);
}
