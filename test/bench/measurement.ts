import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export const runNode = (args, options = {}) =>
  promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 28, ...options });

export async function measureMs(work): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Times each case `count` times, after `warmUp` calls that do not count. The cases take turns of `turn` calls, so
 * that whatever else the machine does falls on all alike. A case that returns `{ ms }` has timed itself.
 */
export async function sampleCases(cases, { count = 200, warmUp = 100, turn = 20 } = {}) {
  const samples = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let first = 0; first < warmUp + count; first += turn) {
    for (const [name, work] of Object.entries<(index: number) => Promise<{ ms?: number }>>(cases)) {
      for (let index = first; index < Math.min(first + turn, warmUp + count); index++) {
        let result;
        const ms = await measureMs(async () => (result = await work(index)));
        if (index >= warmUp) samples[name].push(result?.ms ?? ms);
      }
    }
  }
  return samples;
}

/** For whole processes, and other work that takes too long to repeat often. */
export const FEW_SAMPLES = { count: 20, warmUp: 2, turn: 1 };

/** Runs `work` for each index below `count`, `width` at a time. */
export async function runInParallel(count, concurrency, work) {
  let next = 0;
  const worker = async (_, slot) => {
    while (next < count) await work(next++, slot);
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
}

const WARM_UP_CALLS = 2000;
export const WARMED_LABEL = 'after 2,000 more calls';

/** Node compiles a path for speed only after thousands of calls. These use other inputs than those that are timed. */
export async function warmUpCases(cases) {
  for (const work of cases) await runInParallel(WARM_UP_CALLS, 1, (index) => work(1000 + index));
}
