import { checkJsonLimits } from '../../protocol/json-limits.ts';
import { MAX_BODY_BYTES, MAX_JSON_VALUES } from '../../protocol/limits.ts';
import { MAX_BLOB_BYTES, MAX_STORED_ANSWER_VALUES } from '../../protocol/team.ts';
import type { CheckoutAnswer, StoredAnswers } from '../../protocol/team.ts';
import type { PutBlob } from '../../workspace/pin.ts';
import { stringifyWithMachinePrefix } from './machine-prefix.ts';

const TOO_LARGE: CheckoutAnswer = {
  error: { code: 'too_large', message: 'There are more files than a team desk can list.' },
};

function isWithinLimits(json: string, maxBytes: number, maxValueCount: number): boolean {
  try {
    checkJsonLimits(json, maxValueCount);
    return Buffer.byteLength(json) <= maxBytes;
  } catch {
    return false;
  }
}

/** The request body for `answers`. Answers over the request size limit are uploaded as a blob. */
export async function encodeAnswers(
  machinePrefix: string,
  answers: CheckoutAnswer[],
  upload: PutBlob,
): Promise<string> {
  const json = stringifyWithMachinePrefix(machinePrefix, answers);
  if (isWithinLimits(json, MAX_BODY_BYTES, MAX_JSON_VALUES)) return json;
  // An error in an answer only omits the return's diff. A rejected request would fail the return itself.
  if (!isWithinLimits(json, MAX_BLOB_BYTES, MAX_STORED_ANSWER_VALUES))
    return JSON.stringify(answers.map(() => TOO_LARGE));
  return JSON.stringify({ stored: await upload(Buffer.from(json)) } satisfies StoredAnswers);
}
