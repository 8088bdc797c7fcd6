/** The lane name under which the person acts and is addressed. */
export const PERSON = 'person';
/** The actor of what the desk does by itself. */
export const DESK = 'desk';
export const EVERYONE = 'all';

/** The product of the editor's own MCP client. Its default lane is `copilot`, like Copilot CLI's. */
export const CHAT_PRODUCT = 'copilot-chat';

const PRODUCT_NAMES = {
  claude: ['claude-code', 'claudecode', 'claude-cli', 'claude-code-cli', 'anthropic-claude'],
  codex: ['codex-cli', 'openai-codex', 'openai-codex-cli'],
  copilot: ['copilot-cli', CHAT_PRODUCT, 'github-copilot', 'github-copilot-cli', 'github-copilot-chat'],
  gemini: ['gemini-cli', 'google-gemini', 'google-gemini-cli'],
  cursor: ['cursor-cli', 'cursor-agent'],
};

/** From a product's name, as `normalizeLaneName` gives it, to that product's default lane. */
export const LANES_BY_PRODUCT_NAME = new Map(
  Object.entries(PRODUCT_NAMES).flatMap(([lane, names]) => names.map((name) => [name, lane] as const)),
);

export const MCP_SERVER_NAME = 'handoffs';
export const OVERLAY_FILE = '.agentic-overlay.json';

const MAX_LANE_NAME_LENGTH = 40;

/** Lower-case letters, digits and inner hyphens. Empty when nothing of the kind is in the text. */
export function normalizeLaneName(raw: string): string {
  const name = raw
    .slice(0, 400)
    .normalize('NFKD')
    .replace(/(?<=[a-z])\p{M}+/giu, '')
    .normalize('NFC')
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, '-')
    .replace(/^-/, '');
  return Array.from(name).slice(0, MAX_LANE_NAME_LENGTH).join('').replace(/-$/, '');
}

/** Whether an agent can work under this name. */
export function isWorkingLane(lane: string): boolean {
  return !['', PERSON, DESK, EVERYONE].includes(lane);
}

/** The lane's name as it appears in a reply to an agent. */
export function formatLaneName(lane: string): string {
  return lane === PERSON ? 'the person' : lane;
}
