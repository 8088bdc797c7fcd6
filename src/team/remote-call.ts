import { z } from 'zod';
import { DeskError, ERROR_STATUS, type ErrorCode } from '../protocol/errors.ts';
import { checkJsonLimits } from '../protocol/json-limits.ts';
import { MAX_STORED_ANSWER_VALUES } from '../protocol/team.ts';
import type { CheckoutAnswer, CheckoutQuestion, StoredAnswers } from '../protocol/team.ts';
import type { Blobs } from '../store/storage.ts';
import type { AnyCheckout, WorktreeLocation } from '../workspace/checkout.ts';
import { NO_CHECKOUT } from '../workspace/no-checkout.ts';

const path = z.string().min(1).max(4000);
const locationSchema = z.object({
  worktree: path,
  cwd: path,
  branch: path.optional(),
  isLinked: z.boolean(),
  worktreesFingerprint: z.string().max(64).optional(),
});
const errorCode = z.custom<ErrorCode>(
  (code) => typeof code === 'string' && Object.hasOwn(ERROR_STATUS, code),
);
const answersSchema: z.ZodType<CheckoutAnswer[]> = z.array(
  z.object({
    value: z.unknown().optional(),
    error: z.object({ code: errorCode, message: z.string() }).optional(),
  }),
);
const storedSchema: z.ZodType<StoredAnswers> = z.object({ stored: z.string() });

function parseClientJson<Value>(schema: z.ZodType<Value>, json: string, subject: string): Value {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    throw new DeskError('invalid', `${subject} malformed. Use a client of the server's version.`);
  }
}

export function parseLocationHeader(header: string): WorktreeLocation {
  return parseClientJson(
    locationSchema,
    Buffer.from(header, 'base64url').toString(),
    "The caller's place is",
  );
}

/** The answers that a request carries, or that it points at. */
export async function readAnswers(body: string, blobs: Blobs): Promise<CheckoutAnswer[]> {
  const subject = 'The answers are';
  if (!body.startsWith('{')) return parseClientJson(answersSchema, body, subject);
  const json = (await blobs.get(parseClientJson(storedSchema, body, subject).stored)).toString();
  checkJsonLimits(json, MAX_STORED_ANSWER_VALUES);
  return parseClientJson(answersSchema, json, subject);
}

interface PendingQuestion {
  question: CheckoutQuestion;
  settle(answer: CheckoutAnswer): void;
}

/**
 * One call whose checkout is on the caller's machine. The call runs once, and pauses at each question; the
 * questions go out as a response, and the answers come in as the next request.
 */
export class RemoteCall {
  readonly #reply: Promise<string>;
  readonly #unsent: PendingQuestion[] = [];
  #sent: PendingQuestion[] = [];
  #onAsked: (() => void) | undefined;
  #isAborted = false;

  constructor(location: WorktreeLocation, run: (checkout: AnyCheckout) => Promise<string>) {
    const callMethod = (method: string, args: unknown[]) => {
      if (method === 'place' && args[0] === location.cwd) return Promise.resolve(location);
      return this.#ask({ method, args: args.map((value) => ({ value })) });
    };
    const methods = Object.keys(NO_CHECKOUT).map((method) => [
      method,
      (...args: unknown[]) => callMethod(method, args),
    ]);
    this.#reply = run({ ...NO_CHECKOUT, ...Object.fromEntries(methods) });
    // An aborted call rejects with no handler attached.
    this.#reply.catch(() => {});
  }

  /** The call's reply, or what it needs to know first. */
  async next(): Promise<string | CheckoutQuestion[]> {
    const pending = new Promise<undefined>((resolve) => {
      // Waits one event loop turn, so that concurrent questions are sent in one response.
      this.#onAsked = () => setImmediate(resolve, undefined);
      if (this.#unsent.length > 0) this.#onAsked();
    });
    const reply = await Promise.race([this.#reply, pending]);
    if (reply !== undefined) return reply;
    this.#sent = this.#unsent.splice(0);
    return this.#sent.map(({ question }) => question);
  }

  applyAnswers(answers: CheckoutAnswer[]): void {
    if (answers.length !== this.#sent.length)
      throw new DeskError('invalid', 'Each question needs one answer.');
    this.#sent.splice(0).forEach((pending, index) => pending.settle(answers[index] ?? {}));
  }

  abort(): void {
    this.#isAborted = true;
    for (const pending of [...this.#sent.splice(0), ...this.#unsent.splice(0)])
      pending.settle({ error: { code: 'moved', message: 'The caller has gone.' } });
  }

  #ask(question: CheckoutQuestion): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const settle = ({ value, error }: CheckoutAnswer) =>
        error ? reject(new DeskError(error.code, error.message)) : resolve(value);
      this.#unsent.push({ question, settle });
      if (this.#isAborted) this.abort();
      else this.#onAsked?.();
    });
  }
}
