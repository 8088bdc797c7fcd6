const MAX_ENTRIES = 500;
const MAX_LINE_LENGTH = 200;

export interface ReplyOrigin {
  operation: string;
  lane: string;
  connection: string;
  /** The ids of the items that the reply is about. */
  subjects: string[];
}

/**
 * The recipients of the latest replies. A hook knows its conversation but not its MCP connection, and a call the
 * reverse. Both see the reply, so its first line is the lookup key.
 */
export class RecentReplies {
  readonly #byFirstLine = new Map<string, ReplyOrigin>();

  add(reply: string, origin: ReplyOrigin): void {
    const [line = ''] = reply.slice(0, MAX_LINE_LENGTH).split('\n', 1);
    this.#byFirstLine.delete(line);
    this.#byFirstLine.set(line, origin);
    if (this.#byFirstLine.size > MAX_ENTRIES)
      this.#byFirstLine.delete(this.#byFirstLine.keys().next().value ?? '');
  }

  /** Each agent puts its own prefix before a tool's name, and some put lines of their own before a reply. */
  find(tool = '', lines: string[] = []): ReplyOrigin | undefined {
    for (const line of lines) {
      const origin = this.#byFirstLine.get(line.slice(0, MAX_LINE_LENGTH));
      if (origin && tool.endsWith(origin.operation)) return origin;
    }
    return undefined;
  }
}
