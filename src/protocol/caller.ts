/** What a client says about itself. It is self-declared, and grants nothing. */
export interface CallerInfo {
  /** The interface that the event log records: `bridge`, `mcp`, `rest`, `editor`, `cli` or `hook`. */
  via: string;
  /** Lasts as long as one MCP connection, so that the desk can tell which lanes it has acted as. */
  connection?: string;
  /** Other agents may use the same `connection`, because the protocol has no session to tell them apart. */
  isSessionless?: boolean;
  /** The agent product: `claude`, `codex`, `copilot`, `gemini`, `cursor`, or another client's own name. */
  product?: string;
  /** The agent's own id for its conversation, where it shows one. */
  conversation?: string;
  cwd?: string;
  defaultLane?: string;
  /** Compaction thresholds from the caller's environment, as typed. */
  thresholds?: { tokens?: string; chars?: string };
}

export const CALLER_HEADER = 'handoff-desk-caller';

/** The label of the server that the extension offers to the editor's own agents. */
export const EDITOR_LABEL_VARIABLE = 'HANDOFF_DESK_EDITOR_LABEL';

export const THRESHOLD_VARIABLES = {
  tokens: 'HANDOFF_DESK_COMPACTION_TOKENS',
  chars: 'HANDOFF_DESK_COMPACTION_CHARS',
} as const;

export function readThresholds(environment: NodeJS.ProcessEnv): CallerInfo['thresholds'] {
  const tokens = environment[THRESHOLD_VARIABLES.tokens] || undefined;
  const chars = environment[THRESHOLD_VARIABLES.chars] || undefined;
  return tokens || chars ? { tokens, chars } : undefined;
}

export function encodeCaller(caller: CallerInfo): string {
  return Buffer.from(JSON.stringify(caller)).toString('base64url');
}
