import type { RecordKind, RecordRow } from '../../core/api.ts';
import type { IconName } from '../shared/labels.ts';

/** In the order in which a task shows them. */
export const RECORD_APPEARANCES: Record<
  RecordKind,
  { label: string; heading: string; icon: string; hint: string }
> = {
  blocker: { label: 'Blocker', heading: 'Blockers', icon: 'report', hint: 'What stops the work' },
  action: {
    label: 'Next action',
    heading: 'Next actions',
    icon: 'circle-large',
    hint: 'What is still to be done',
  },
  decision: { label: 'Decision', heading: 'Decisions', icon: 'law', hint: 'What every lane should go by' },
  dead_end: {
    label: 'Dead end',
    heading: 'Dead ends',
    icon: 'circle-slash',
    hint: 'What was tried, and why it failed',
  },
  check: {
    label: 'Check',
    heading: 'Checks',
    icon: 'beaker',
    hint: 'A command and its result, such as "npm test: passed"',
  },
  note: {
    label: 'Note',
    heading: 'Context notes',
    icon: 'note',
    hint: 'Material that a handoff can point to',
  },
  message: {
    label: 'Message',
    heading: 'Messages',
    icon: 'comment',
    hint: 'It arrives with the next call of the lane',
  },
};

export const RECORD_KINDS = Object.keys(RECORD_APPEARANCES).filter(
  (kind): kind is RecordKind => kind in RECORD_APPEARANCES,
);

const STATUS_ICONS: Partial<Record<RecordRow['status'], IconName>> = {
  conflicting: ['law', 'editorWarning.foreground'],
  resolved: ['pass', 'descriptionForeground'],
  passed: ['pass', 'charts.green'],
  failed: ['error', 'charts.red'],
};

export function getRecordAppearance({ kind, status, allowedActions }: RecordRow) {
  const isQuestion = allowedActions.includes('answer');
  const waitingIcon: IconName = [kind === 'blocker' ? 'report' : 'question', 'editorWarning.foreground'];
  return {
    label: isQuestion && kind === 'message' ? 'Question' : RECORD_APPEARANCES[kind].label,
    icon: isQuestion ? waitingIcon : (STATUS_ICONS[status] ?? ([RECORD_APPEARANCES[kind].icon] as const)),
  };
}
