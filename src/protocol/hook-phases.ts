/** The points in a conversation at which a hook runs, whatever each agent product calls them. */
export const HOOK_PHASES = [
  /** It starts, resumes, or goes on after a compaction. */
  'start',
  'prompt',
  /** A tool has returned. */
  'step',
  /** The agent is working, and the hook cannot add text to its context, as in a subagent's tool call. */
  'busy',
  'permission',
  /** Its context is about to be compacted. The briefing is added at its next prompt or tool call. */
  'compact',
  /** It wants to end its turn. */
  'stop',
  /** Its turn has ended, and the hook waits to wake it. */
  'idle',
  'limit',
  'end',
] as const;

export type HookPhase = (typeof HOOK_PHASES)[number];
