// Preloaded into a host: once it has parsed a request that says "Slowly.", the transaction that follows takes twenty
// seconds, which is longer than a frozen host is given. The host looks at this clock before each statement.

const { parse } = JSON;
const now = performance.now.bind(performance);
let slowUntil;

JSON.parse = (text, reviver) => {
  if (String(text).includes('Slowly.')) slowUntil ??= now() + 20_000;
  return parse(text, reviver);
};

performance.now = () => {
  if (now() < slowUntil) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200);
  return now();
};
