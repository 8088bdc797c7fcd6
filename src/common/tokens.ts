import { estimateTokenCount } from 'tokenx';

const SAMPLE_COUNT = 32;
const SAMPLE_LENGTH = 2000;

/** An estimate, a few percent high on prose and code. A long text is sampled, so that any size is quick. */
export function countTokens(text: string): number {
  if (text.length <= SAMPLE_COUNT * SAMPLE_LENGTH) return estimateTokenCount(text);
  const stride = Math.floor(text.length / SAMPLE_COUNT);
  let sampled = 0;
  for (let start = 0; start < SAMPLE_COUNT * stride; start += stride) {
    sampled += estimateTokenCount(text.slice(start, start + SAMPLE_LENGTH));
  }
  return Math.round((sampled * text.length) / (SAMPLE_COUNT * SAMPLE_LENGTH));
}
