export const MAX_BODY_BYTES = 8 * 2 ** 20;
export const MAX_JSON_DEPTH = 64;
export const MAX_JSON_VALUES = 100_000;
export const MAX_REPLY_BYTES = 10_000;
export const MAX_PINNED_BYTES = 50 * 2 ** 20;
/** A lane that has made no call for this long is shown as silent. */
export const SILENT_AFTER_MS = 10 * 60_000;
export const BODY_TOO_LARGE =
  'The request is over 8 MB. Write the bulk to a file and link it as an artifact.';
/** How many handoffs a rule accepts in a row, unless it says otherwise. */
export const DEFAULT_RULE_DEPTH = 10;
export const MAX_RULE_DEPTH = 100;
