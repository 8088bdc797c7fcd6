/** Numbers from 0 up to 1, the same for the same seed. */
export function createSeededRandom(seed = Number(process.env.SEED ?? 20_270_102)) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}
