/** What the person can do to each kind of item. Core decides which actions apply, and clients only display them. */
export interface ActionsByKind {
  handoff: Decision | 'accept_and_start' | 'add_rule' | 'rebrief' | WorkAction | ReturnAction;
  lane: 'rename' | 'pause' | 'resume' | 'close' | 'resume_conversation' | WorkAction;
  finding: 'fix' | 'resolve' | 'dismiss' | 'reopen';
  record: 'answer' | 'resolve' | 'settle' | 'correct' | 'retract';
  task: 'add_record' | 'close' | 'reopen' | 'archive';
  workflow: Decision | 'run' | 'schedule' | 'edit' | 'delete';
  run: Decision | 'cancel' | 'retry';
  step: 'start' | 'send_back' | 'retry';
  schedule: Decision | 'run' | 'pause' | 'resume' | 'edit' | 'delete';
  /** A blocked schedule has its schedule's actions, and any other approval a decision. */
  approval: ActionsByKind['schedule'];
  claim: 'release';
  rule: 'remove';
}

type Decision = 'accept' | 'reject';
type WorkAction = 'start' | 'reassign' | 'cancel';
type ReturnAction = 'signoff' | 'merge' | 'review' | 'open_changes';

export type AllowedActions<Kind extends keyof ActionsByKind> = ActionsByKind[Kind][];

/** Each rule is a condition and the actions that it allows. */
export function selectActions<Action extends string>(
  ...rules: [isAllowed: boolean, ...actions: Action[]][]
): Action[] {
  return rules.flatMap(([isAllowed, ...actions]) => (isAllowed ? actions : []));
}
