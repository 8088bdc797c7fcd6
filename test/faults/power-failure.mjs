// Preloaded into a host: after each change on disk, it writes what a power cut would leave to POWER_CUTS/N.

import { join } from 'node:path';
import { watchPowerCuts } from '../store/power-failure-simulator.mjs';
import { createSeededRandom } from '../support/random.mjs';

const random = createSeededRandom();
let cuts = 0;

await watchPowerCuts(process.cwd(), (write) => {
  const survivalRate = [0, 0.5, 0.9][cuts % 3];
  write(join(process.env.POWER_CUTS, String(cuts++)), () => random() < survivalRate);
});
