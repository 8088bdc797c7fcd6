import type { RecordKind, RecordRow } from '../../core/api.ts';

export type RecordWithContent = RecordRow & { content: string };

export interface RecordView {
  record: RecordWithContent;
  newer: string | null;
  /** The decisions that disagree with it. */
  rivals: RecordWithContent[];
}

export interface NewRecord {
  task: { id: string; goal: string } | null;
  lanes: string[];
}

export type RecordModel = RecordView | NewRecord;

export interface RecordDraft {
  kind: RecordKind;
  text: string;
  key?: string;
  to?: string;
}

export type RecordAction =
  | ({ type: 'add' } & RecordDraft)
  | { type: 'answer'; text: string }
  | { type: 'correct'; text: string; outcome?: 'passed' | 'failed' }
  | { type: 'settle'; id: string; text?: string; task?: string }
  | { type: 'resolve' | 'retract' }
  | { type: 'open' | 'openText'; id: string };

export type DispatchRecordAction = (action: RecordAction) => Promise<boolean>;
