import { expect, test } from 'vitest';
import { createBrief } from '../support/desk.ts';
import { callRest, useTeam } from './support/team.ts';

const team = useTeam();

test('a member undoes their own decision through any server, and nobody else can', async () => {
  const desk = await team.newDesk();
  const [agent, decider, colleague] = await Promise.all(
    ['agent', 'reviewer', 'reviewer'].map((role) => desk.member(role)),
  );
  const [follower, leader] = desk.urls;
  await callRest(leader, agent.token, 'handoff_send', createBrief('coder', { lane: 'planner' }));
  expect((await callRest(leader, decider.token, 'accept', { id: 'H-1' })).body.status).toBe('accepted');
  expect((await callRest(leader, colleague.token, 'undo', { id: 'H-1' })).status).toBe(409);
  expect((await callRest(follower, decider.token, 'undo', { id: 'H-1' })).body.summary).toBe(
    'H-1 accepted for coder.',
  );
  expect((await callRest(leader, colleague.token, 'get', { id: 'H-1' })).body.status).toBe('pending');
});
