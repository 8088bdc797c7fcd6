// The groups of statuses that the core and the views share.

/** The statuses of a handoff that has not ended. */
export const OPEN_STATUSES = ['pending', 'accepted', 'active'] as const;

/** The statuses of a record that no longer applies. */
export const WITHDRAWN_STATUSES = ['superseded', 'retracted', 'overruled'] as const;

export const isOpenStatus = (status: string): boolean => OPEN_STATUSES.some((open) => open === status);

export const isWithdrawnStatus = (status: string): boolean =>
  WITHDRAWN_STATUSES.some((withdrawn) => withdrawn === status);

export const isOpenFinding = (status: string): boolean => status === 'open' || status === 'reopened';
