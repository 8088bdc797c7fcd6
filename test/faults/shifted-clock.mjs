// Preloaded into a host: its clock is off by the milliseconds in the file that CLOCK_SHIFT names.

import { readFileSync } from 'node:fs';

const now = (
  (real) => () =>
    real() + Number(readFileSync(process.env.CLOCK_SHIFT, 'utf8'))
)(Date.now);

Date.now = now;
globalThis.Date = new Proxy(Date, {
  construct: (Real, args) => new Real(...(args.length > 0 ? args : [now()])),
});
