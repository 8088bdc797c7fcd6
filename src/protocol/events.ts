/** What can happen to each type of item. `EventType` joins them, as in `handoff.accepted`. */
export interface EventActions {
  desk: 'trusted' | 'budgets_set' | 'imported' | 'masked' | 'restored' | 'repaired';
  lane: 'joined' | 'updated' | 'placed' | 'moved' | 'renamed' | 'removed' | LaneTransition;
  task: 'opened' | 'closed' | 'reopened' | 'archived';
  record: 'added' | 'resolved' | 'retracted' | 'conflicted' | 'settled';
  artifact: 'pinned';
  claim: 'held' | 'released';
  handoff: HandoffTransition | HandoffDecision | 'sent' | 'held' | 'merged' | 'recaptured';
  reservation: 'made' | 'released';
  review: 'reported';
  finding: 'reported' | 'replied' | 'open' | 'reopened' | 'fixed' | 'verified' | 'wont_fix' | 'deferred';
  comment: 'added' | 'edited' | 'deleted';
  rule: 'added' | 'removed';
  workflow: 'proposed' | 'saved' | 'approved' | 'rejected' | 'deleted' | 'skipped';
  run: RunTransition | 'step_failed' | 'gate_opened' | 'gate_approved' | 'gate_rejected';
  schedule: ScheduleTransition | 'deleted' | 'fired' | 'skipped' | 'blocked' | 'unblocked';
}

type LaneTransition = 'paused' | 'resumed' | 'closed' | 'limited' | 'ended';
type HandoffTransition = 'revised' | 'taken' | 'returned' | 'returned_outdated' | 'cancelled';
type HandoffDecision = 'accepted' | 'rejected' | 'revision_rejected' | 'rebriefed' | 'signed_off';
type RunTransition =
  | 'requested'
  | 'rejected'
  | 'started'
  | 'retried'
  | 'resumed'
  | 'cancelled'
  | 'done'
  | 'failed';
type ScheduleTransition = 'saved' | 'approved' | 'rejected' | 'paused' | 'resumed';

/** The types that the desk logs. A published event has any other type. */
export type EventType =
  | { [Item in keyof EventActions]: `${Item}.${EventActions[Item]}` }[keyof EventActions]
  | `${string}.undone`;

/** What programs read in place of an event's `detail`, which is for people. */
export interface EventData {
  /** Of `lane.renamed`. */
  formerName?: string;
  /** Of `task.archived` and `desk.imported`: the last event that the file includes. */
  lastEvent?: { seq: number; at: number };
}

export interface DeskEvent {
  seq: number;
  at: number;
  /** `desk` for the desk's own events. */
  channel: string;
  /** Such as `handoff.accepted`. */
  type: string;
  /** The id of what changed. */
  subject: string | null;
  /** A lane, `person` or `desk`. */
  actor: string;
  /** On a team desk, the name of the token that acted. */
  member: string | null;
  via: string;
  detail: string | null;
  data?: EventData;
}
