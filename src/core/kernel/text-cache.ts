import { decodeText } from '../../common/decode.ts';
import type { Blobs } from '../../store/storage.ts';

const MAX_CACHED_CHARS = 64 * 2 ** 20;
const CACHE_TTL_MS = 15_000;

/** Blobs as text. Decoded texts are cached briefly, because a reader pages through the same one. */
export class TextCache {
  readonly #blobs: Blobs;
  readonly #textsByHash = new Map<string, string>();
  #charCount = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(blobs: Blobs) {
    this.#blobs = blobs;
  }

  async read(hash: string): Promise<string> {
    const cached = this.#textsByHash.get(hash);
    if (cached !== undefined) return cached;
    const text = decodeText(await this.#blobs.get(hash));
    if (this.#charCount + text.length > MAX_CACHED_CHARS) this.#clear();
    this.#textsByHash.set(hash, text);
    this.#charCount += text.length;
    this.#timer ??= setTimeout(() => this.#clear(), CACHE_TTL_MS).unref();
    return text;
  }

  /** The full text of an item, which is inline when short and in a blob otherwise. */
  async readFullText(item: { text: string; blob?: string | null }): Promise<string> {
    return item.blob ? this.read(item.blob) : item.text;
  }

  write(text: string): Promise<string> {
    return this.#blobs.put(Buffer.from(text));
  }

  #clear(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#textsByHash.clear();
    this.#charCount = 0;
  }
}
