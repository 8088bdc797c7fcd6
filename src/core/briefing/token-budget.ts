import { joinLines, truncateToLine } from '../../common/text.ts';

const TOKEN_PATTERN = /[A-Za-z][a-z]{0,5}|\d{1,3}|[^ ]/g;

/** An upper bound. The usual estimate runs low on hashes and other noise, and the limit is guaranteed. */
function estimateMaxTokens(text: string): number {
  const bytes = Buffer.byteLength(text);
  const tokenCount = (text.match(TOKEN_PATTERN)?.length ?? 0) + (bytes - text.length) / 4;
  return Math.ceil(Math.max(tokenCount, bytes / 3.5)) + 1;
}

const POINTER_TOKENS = 16;

/** Shares a token budget among sections. What one leaves unused passes to the next. */
export class TokenBudget {
  #remaining = 0;

  add(tokens: number): this {
    this.#remaining += tokens;
    return this;
  }

  /** Deducts the tokens of `text` and returns true, if enough remain. */
  trySpend(text: string): boolean {
    const tokens = text.length > this.#remaining * 3 ? Infinity : estimateMaxTokens(text);
    if (tokens > this.#remaining) return false;
    this.#remaining -= tokens;
    return true;
  }

  /** Deducts the tokens of `text`, even if too few remain. */
  spend(text: string): string {
    this.#remaining -= estimateMaxTokens(text);
    return text;
  }

  /** The longest prefix of `text` that fits in `share` of the remaining tokens. */
  spendOnPreview(text: string, share = 1): string {
    let shortened = truncateToLine(text, Math.max(20, Math.floor(this.#remaining * share * 3)));
    while (shortened.length > 20 && estimateMaxTokens(shortened) > this.#remaining * share)
      shortened = truncateToLine(text, Math.floor(shortened.length * 0.7));
    return this.spend(shortened);
  }

  /** A heading, the lines that fit, and a pointer to any that do not. */
  formatSection(heading: string, lines: Iterable<string>, moreHint: string): string | undefined {
    const shown = [heading];
    for (const line of lines) {
      if (shown.length === 1) this.#remaining -= estimateMaxTokens(heading) + POINTER_TOKENS;
      if (!this.trySpend(line)) return joinLines(...shown, `(more: ${moreHint})`);
      shown.push(line);
    }
    if (shown.length === 1) return undefined;
    this.#remaining += POINTER_TOKENS;
    return joinLines(...shown);
  }
}
