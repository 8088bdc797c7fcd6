export const ERROR_STATUS = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  /** A decision would drop or strand the person's comments on the handoff in `id`. */
  unsent_comments: 409,
  too_large: 413,
  busy: 429,
  internal: 500,
  /** The host is stopping or was replaced. Clients retry this one by themselves. */
  moved: 503,
  unavailable: 502,
  /** A host that cannot be reached from here owns the desk. `doctor --take-over` replaces it. */
  owned_elsewhere: 502,
  storage: 507,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** An error for a person or a model to read. Its message says what to do next. */
export class DeskError extends Error {
  readonly code: ErrorCode;
  /** With `not_found`: the item that the desk does not have, if one was asked for by its id. */
  readonly id: string | undefined;

  constructor(code: ErrorCode, message: string, id?: string) {
    super(message);
    this.name = 'DeskError';
    this.code = code;
    this.id = id;
  }
}

/** A `DeskError` in an HTTP response. */
export type ErrorBody = Pick<DeskError, 'code' | 'message' | 'id'>;
