import type { Definition, Problem, RunDetail, ScheduleRow, WorkflowDetail } from '../../core/api.ts';

/** A definition that is being edited. It is kept by the editor, and reaches the desk only when it is saved. */
export interface WorkflowDraft {
  definition: Definition;
  /** The workflow that saving replaces, as it was when editing began. */
  replaces?: { id: string; revision: number };
  /** Whether anything would be lost with it. */
  isChanged: boolean;
}

export type WorkflowModel =
  | { type: 'workflow'; workflow: WorkflowDetail; lanes: string[] }
  | { type: 'run'; run: RunDetail; summaries: Record<string, string> }
  | { type: 'schedule'; schedule: ScheduleRow }
  | { type: 'draft'; draft: WorkflowDraft; problems: Problem[]; lanes: string[] };

export type WorkflowAction =
  | { type: 'open' | 'start'; id: string }
  | { type: 'accept'; revision: number; node?: string; note?: string }
  | { type: 'reject'; revision: number; node?: string; reason: string }
  | { type: 'sendBack'; revision: number; node: string; reason?: string }
  | { type: 'run'; inputs: Record<string, string> }
  | { type: 'retry'; node: string }
  | { type: 'change' | 'save'; definition: Definition }
  | { type: 'command'; name: WorkflowCommand };

export type WorkflowCommand =
  | 'editWorkflow'
  | 'compareWorkflow'
  | 'saveWorkflowFile'
  | 'discardDraft'
  | 'cancelRun'
  | 'newSchedule'
  | 'editSchedule'
  | 'pauseSchedule'
  | 'resumeSchedule'
  | 'runSchedule';

export type DispatchWorkflowAction = (action: WorkflowAction) => Promise<boolean>;
