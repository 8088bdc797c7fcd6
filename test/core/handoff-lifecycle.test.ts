// Random steps against a model of a handoff's lifecycle: the desk must allow and refuse exactly what the model does.

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';

const RETURNED = ['done', 'partial', 'blocked', 'declined'];

/** `isStale`: the lane holds an older revision than the one in force. */
const INITIAL_STATE = {
  status: 'pending',
  to: 'a',
  wasAccepted: false,
  isProposed: false,
  isStale: false,
  isSigned: false,
};

const adoptRevision = (state, to) => {
  const staysActive = state.status === 'active' && to === state.to;
  return {
    ...INITIAL_STATE,
    status: staysActive ? 'active' : 'accepted',
    to,
    wasAccepted: true,
    isStale: staysActive,
  };
};
const isInReview = (state) => state.status === 'pending' || state.isProposed;

/** Each returns the next state, or false where the step is illegal. */
const MODEL = {
  accept: (state) => isInReview(state) && adoptRevision(state, state.to),
  reject: (state) =>
    isInReview(state) &&
    (state.isProposed ? { ...state, isProposed: false } : { ...state, status: 'rejected' }),
  rebrief: (state, lane) => state.status !== 'cancelled' && adoptRevision(state, lane),
  signoff: (state) =>
    RETURNED.includes(state.status) && !state.isSigned && !state.isProposed && { ...state, isSigned: true },
  take: (state, lane) => state.status === 'accepted' && state.to === lane && { ...state, status: 'active' },
  return(state, lane, status) {
    if (
      state.to !== lane ||
      !(state.status === 'active' || (state.status === 'accepted' && status === 'declined'))
    )
      return false;
    return state.isStale ? { ...state, isStale: false } : { ...state, status };
  },
  revise: (state) =>
    state.status !== 'cancelled' &&
    (state.wasAccepted ? { ...state, isProposed: true } : { ...state, status: 'pending' }),
  cancel: (state) =>
    ['pending', 'accepted', 'active'].includes(state.status) && {
      ...state,
      status: 'cancelled',
      isProposed: false,
    },
};

function getStage(state) {
  if (isInReview(state)) return 'review';
  if (RETURNED.includes(state.status) && !state.isSigned) return 'returned';
  return { accepted: 'queued', active: 'active' }[state.status] ?? 'history';
}

test('the desk follows the model through any order of steps, and after a kill', async () => {
  const desk = createTestDesk();
  const { person } = desk;
  const lanes = { sender: desk.lane('sender'), a: desk.lane('a'), b: desk.lane('b') };
  await Promise.all(Object.values(lanes).map((lane) => lane('join')));
  const actions = {
    accept: (id) => person.call('accept', { id }),
    reject: (id) => person.call('reject', { id, reason: 'No' }),
    rebrief: (id, to) => person.call('rebrief', { id, to, note: 'Again' }),
    signoff: (id) => person.call('signoff', { id }),
    take: (id, lane) => lanes[lane]('handoff_take', { id }),
    return: (id, lane, status) => lanes[lane]('handoff_return', { id, status, summary: 'Result' }),
    revise: (id) => lanes.sender('update', { id, status: 'revised', note: 'Better' }),
    cancel: (id) => lanes.sender('update', { id, status: 'cancelled' }),
  };
  const names = fc.constantFrom(...Object.keys(MODEL), 'accept', 'take', 'take', 'return', 'return');
  const step = fc.tuple(names, fc.constantFrom('a', 'a', 'b'), fc.constantFrom(...RETURNED));

  await fc.assert(
    fc.property(fc.array(step, { minLength: 8, maxLength: 20 }), async (steps) => {
      const [id] = (await lanes.sender('handoff_send', createBrief('a'))).split(' ');
      let state = INITIAL_STATE;
      for (const [name, lane, status] of steps) {
        const next = MODEL[name](state, lane, status);
        const outcome = await actions[name](id, lane, status).then(
          () => 'allowed',
          ({ code }) => code,
        );
        expect(outcome).toBe(next ? 'allowed' : 'conflict');
        state = next || state;
        expect(await person.get('handoffs', id)).toMatchObject({
          status: state.status,
          to: state.to,
          stage: getStage(state),
        });
      }
    }),
    { numRuns: 80 },
  );
  const before = await person.list('handoffs', { limit: 1000 });
  await desk.stopHost();
  expect(await person.list('handoffs', { limit: 1000 })).toEqual(before);
});
