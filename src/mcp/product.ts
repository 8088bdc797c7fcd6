import { AGENTS } from '../agents/products/index.ts';
import { CHAT_PRODUCT } from '../protocol/lanes.ts';

const KNOWN_PRODUCT = new RegExp(AGENTS.map(({ id }) => id).join('|'));
const EDITOR = /visual studio code|vscod|code - oss|code-server/;

/** The agent product behind an MCP client's name. The editor's own client is Copilot chat's. */
export function detectProduct(clientName: string | undefined): string | undefined {
  const name = clientName?.slice(0, 100).toLowerCase();
  return name && (KNOWN_PRODUCT.exec(name)?.[0] ?? (EDITOR.test(name) ? CHAT_PRODUCT : name));
}
