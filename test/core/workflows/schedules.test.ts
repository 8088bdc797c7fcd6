import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startScheduler } from '../../../src/host/scheduler.ts';
import { createInProcessDesk, createFlow, setClock, createTaskNode } from './support.ts';

const HOUR_MS = 3_600_000;
const createTickSchedule = (cron, timezone = 'UTC') => ({ action: 'save', cron, timezone, event: 'tick' });
const listTickTimes = async (desk) => (await desk.list('events', { channel: 'tick' })).map(({ at }) => at);
const formatMinutes = (times) => times.map((at) => new Date(at).toISOString().slice(5, 16));

/** Moves the clock to each moment that the desk names, as the timer does. */
async function collectFireTimes(from, hours, schedule) {
  setClock(from);
  const end = Date.now() + hours * HOUR_MS;
  const desk = await createInProcessDesk();
  await desk.person('schedule', schedule);
  for (let due = await desk.tick(); due <= end; due = await desk.tick()) vi.setSystemTime(due);
  return listTickTimes(desk);
}

test('a daily time fires once on the day that skips it and once on the day that repeats it', async () => {
  expect(
    formatMinutes(
      await collectFireTimes('2027-03-13T00:00Z', 72, createTickSchedule('30 2 * * *', 'america/new york')),
    ),
  ).toEqual(['03-13T07:30', '03-14T07:00', '03-15T06:30']);
  expect(
    formatMinutes(
      await collectFireTimes('2027-10-30T00:00Z', 72, createTickSchedule('30 2 * * *', 'Europe/Berlin')),
    ),
  ).toEqual(['10-30T00:30', '10-31T00:30', '11-01T01:30']);
});

test('an hourly schedule keeps an hour between runs through both changes', async () => {
  for (const day of ['2027-03-27T22:30Z', '2027-10-30T22:30Z']) {
    const times = await collectFireTimes(day, 6, createTickSchedule('0 * * * *', 'Europe/Berlin'));
    expect(times.map((at) => (at - times[0]) / HOUR_MS)).toEqual([0, 1, 2, 3, 4, 5]);
  }
});

test('any daily time fires exactly once on each local day around a change, in any zone', async () => {
  const changes = fc.constantFrom(
    ['America/New_York', '2027-03-14'],
    ['America/New_York', '2027-11-07'],
    ['Europe/London', '2027-03-28'],
    ['Europe/London', '2027-10-31'],
    ['Australia/Lord_Howe', '2027-04-04'],
    ['Australia/Lord_Howe', '2027-10-03'],
    ['America/Havana', '2027-03-14'],
    ['America/Havana', '2027-11-07'],
  );
  const property = fc.property(changes, fc.nat(3), fc.nat(59), async ([timeZone, day], hour, minute) => {
    const times = await collectFireTimes(
      Date.parse(day) - 48 * HOUR_MS,
      100,
      createTickSchedule(`${minute} ${hour} * * *`, timeZone),
    );
    const days = times.map((at) => Date.parse(new Date(at).toLocaleDateString('sv', { timeZone })));
    expect(days.slice(0, 4).map((at) => (at - days[0]) / HOUR_MS)).toEqual([0, 24, 48, 72]);
  });
  await fc.assert(property, { numRuns: 30 });
});

test('missed runs fire once, and none overlaps the one before', async () => {
  setClock('2027-01-04T08:30Z');
  const desk = await createInProcessDesk();
  await desk.save(
    createFlow([createTaskNode('a', { objective: '{{inputs.goal}}' })], '', { inputs: { goal: {} } }),
  );
  const daily = { action: 'save', cron: '0 9 * * 1-5', timezone: 'UTC', workflow: 'W-1' };
  await expect(desk.person('schedule', daily)).rejects.toThrow('needs the input goal');
  const { replyText } = await desk.person('schedule', { ...daily, inputs: { goal: 'Tidy.' } });
  expect(replyText).toMatch(
    /At 09:00, on weekdays \(UTC\); next Mon,? 4 Jan, 09:00, in 30m\n.*only while the desk is running/,
  );
  await expect(desk.person('workflow', { action: 'delete', id: 'W-1' })).rejects.toThrow('run by S-1');
  for (const time of ['2027-01-20T12:00Z', '2027-01-20T12:01Z', '2027-01-21T09:00Z']) {
    vi.setSystemTime(time);
    await desk.restart();
    await desk.tick();
  }
  expect(await desk.list('runs')).toMatchObject([
    { status: 'running', schedule: 'S-1', inputs: { goal: 'Tidy.' } },
  ]);
  expect((await desk.get('S-1')).last.result).toBe('skipped: X-1, the last run of S-1, has not finished.');
  await expect(desk.person('schedule', { action: 'run', id: 'S-1' })).rejects.toThrow('has not finished');
  await desk.finish('a');
  expect(await desk.person('schedule', { action: 'run now', id: 's1' })).toMatchObject({
    id: 'X-2',
    status: 'running',
  });
});

test('a pause drops the times that it covers, and a clock that goes back repeats none', async () => {
  setClock('2027-01-04T08:30Z');
  const desk = await createInProcessDesk();
  const tickAt = (time) => (vi.setSystemTime(time), desk.tick());
  await desk.person('schedule', createTickSchedule('@hourly'));
  await desk.person('schedule', { action: 'pause', id: 'S-1' });
  expect(await tickAt('2027-01-04T11:30Z')).toBe(Infinity);
  await desk.person('schedule', { action: 'resume', id: 'S-1' });
  for (const time of ['11:31', '12:00', '11:50', '12:00', '13:00']) await tickAt(`2027-01-04T${time}Z`);
  expect(formatMinutes(await listTickTimes(desk))).toEqual(['01-04T12:00', '01-04T13:00']);
  // So far back that the clock must have been wrong.
  expect(formatMinutes([await tickAt('2026-06-01T07:10Z')])).toEqual(['06-01T08:00']);
});

test("an agent's schedule, edit, resume and run now all wait for the person", async () => {
  setClock('2027-01-04T08:30Z');
  const desk = await createInProcessDesk();
  const planner = desk.lane('planner');
  await desk.save(createFlow([createTaskNode('a')]));
  await planner('schedule', { action: 'save', cron: '@hourly', workflow: 'W-1' });
  expect(await desk.tick()).toBe(Infinity);
  await expect(planner('schedule', { action: 'run', id: 'S-1' })).rejects.toThrow('S-1 is pending');
  await expect(planner('schedule', { action: 'pause', id: 'S-1' })).rejects.toThrow('S-1 is pending');
  await desk.person('accept', { id: 'S-1' });
  expect(await planner('schedule', { action: 'run', id: 'S-1' })).toMatchObject({
    id: 'X-1',
    status: 'pending',
  });
  await expect(desk.lane('other')('schedule', { action: 'delete', id: 'S-1' })).rejects.toThrow(
    'Only the person or',
  );
  await desk.person('schedule', { action: 'pause', id: 'S-1' });
  expect(await planner('schedule', { action: 'resume', id: 'S-1' })).toMatchObject({ status: 'pending' });
  await desk.person('accept', { id: 'S-1' });
  expect(await planner('schedule', { action: 'save', id: 'S-1', cron: '* * * * *' })).toMatchObject({
    status: 'pending',
    workflow: 'W-1',
  });
  await expect(desk.person('accept', { id: 'S-1', revision: 2 })).rejects.toThrow('now at revision 3');
  expect(formatMinutes([await desk.tick()])).toEqual(['01-04T09:00']);
});

test("rejecting an agent's edit or resume leaves the approved schedule, which fires meanwhile", async () => {
  setClock('2027-01-04T08:30Z');
  const desk = await createInProcessDesk();
  const planner = desk.lane('planner');
  const edit = () => planner('schedule', { action: 'save', id: 'S-1', cron: '* * * * *', event: 'spam' });
  const reject = () => desk.person('reject', { id: 'S-1', reason: 'No.' });
  await planner('schedule', createTickSchedule('0 * * * *'));
  await desk.person('accept', { id: 'S-1' });
  await edit();
  expect(await desk.list('schedules', { status: 'pending' })).toMatchObject([
    { event: 'spam', inForce: { does: 'Publish tick' } },
  ]);
  expect(await desk.lane('other')('get', { id: 'S-1' })).toMatchObject({ status: 'active', event: 'tick' });
  vi.setSystemTime('2027-01-04T09:00Z');
  await desk.tick();
  expect(formatMinutes(await listTickTimes(desk))).toEqual(['01-04T09:00']);
  expect(await reject()).toMatchObject({ status: 'active', cron: '0 * * * *', event: 'tick', inForce: null });

  await desk.person('schedule', { action: 'pause', id: 'S-1' });
  await planner('schedule', { action: 'resume', id: 'S-1' });
  expect(await reject()).toMatchObject({ status: 'paused' });
  await edit();
  expect(await desk.person('accept', { id: 'S-1' })).toMatchObject({ status: 'paused', event: 'spam' });
  expect(await desk.person('overview')).toMatchObject({ approvals: 0 });
});

test('a schedule whose workflow gains a required input is blocked, in Needs review, until it has the input', async () => {
  setClock('2027-01-04T08:30Z');
  const desk = await createInProcessDesk();
  const saveInputs = (inputs) =>
    desk.person('workflow', {
      action: 'save',
      id: 'W-1',
      definition: createFlow([createTaskNode('a')], '', { inputs }),
    });
  await desk.save(createFlow([createTaskNode('a')]));
  await desk.lane('planner')('schedule', { action: 'save', cron: '@hourly', workflow: 'W-1' });
  await desk.person('accept', { id: 'S-1' });
  expect((await saveInputs({ goal: {} })).replyText).toMatch(/S-1 is blocked.*needs the input goal/);
  expect(await desk.get('S-1')).toMatchObject({ status: 'blocked' });
  expect((await desk.person('approvals')).items).toMatchObject([{ id: 'S-1', kind: 'blocked_schedule' }]);
  expect((await desk.lane('planner')('wait', { seconds: 0 })).replyText).toContain('needs the input goal');
  expect((await saveInputs({ goal: { default: 'Tidy.' } })).replyText).toContain('S-1 is active again');
  await saveInputs({ goal: {} });
  await desk.person('schedule', { action: 'save', id: 'S-1', inputs: { goal: 'Tidy.' } });
  vi.setSystemTime('2027-01-04T09:00Z');
  await desk.tick();
  expect(await desk.list('runs')).toMatchObject([{ status: 'running' }]);
  expect(await desk.person('overview')).toMatchObject({ approvals: 0 });
});

test('an agent\'s pending "run now" makes the schedule skip nothing', async () => {
  setClock('2027-01-04T08:30Z');
  const desk = await createInProcessDesk();
  const runNow = () => desk.lane('planner')('schedule', { action: 'run', id: 'S-1' });
  await desk.save(createFlow([createTaskNode('a')]));
  await desk.person('schedule', { action: 'save', cron: '@hourly', workflow: 'W-1' });
  await runNow();
  await expect(runNow()).rejects.toThrow('X-1');
  vi.setSystemTime('2027-01-04T09:00Z');
  await desk.tick();
  expect(await desk.list('runs')).toMatchObject([{ status: 'pending' }, { status: 'running' }]);
});

test('a bad schedule is refused with its cause', async () => {
  const desk = await createInProcessDesk();
  for (const [request, message] of [
    [createTickSchedule('every day'), 'needs five fields'],
    [createTickSchedule('2027-01-01T10:00:00'), 'needs five fields'],
    [createTickSchedule('61 * * * *'), 'Invalid value for minute: 61'],
    [createTickSchedule('0 0 30 2 *'), 'never comes'],
    [createTickSchedule('@daily', 'Mars/Olympus'), 'not a time zone'],
    [{ ...createTickSchedule('@daily'), event: 'handoff.accepted' }, "the desk's own events"],
    [{ ...createTickSchedule('@daily'), workflow: 'W-1' }, 'either workflow'],
    [{ action: 'pause', id: 'S-1', cron: '@daily' }, 'cron goes only with action=save'],
  ])
    await expect(desk.person('schedule', request)).rejects.toThrow(message);
});

test('the timer leaves the desk alone until something is due, and notices a sleep or a clock set back', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'], now: new Date('2027-01-04T08:00Z') });
  const desk = await createInProcessDesk();
  const act = vi.spyOn(desk.core, 'runAsDesk');
  const stop = startScheduler(desk.core, (message) => expect.fail(message));
  onTestFinished(() => stop().then(() => void vi.useRealTimers()));
  const advanceTime = async (ms) => {
    await vi.advanceTimersByTimeAsync(ms);
    await act.mock.results.at(-1).value;
  };
  await advanceTime(0);
  await desk.person('schedule', createTickSchedule('0 9 * * *'));
  await advanceTime(HOUR_MS - 1);
  expect(act).toHaveBeenCalledTimes(1);
  await advanceTime(1);
  // Timers stand still in sleep, while the clock goes on.
  vi.setSystemTime('2027-01-08T12:00Z');
  await advanceTime(30_000);
  vi.setSystemTime('2026-12-01T08:59Z');
  await advanceTime(30_000);
  await advanceTime(30_000);
  expect(formatMinutes(await listTickTimes(desk))).toEqual(['01-04T09:00', '01-08T12:00', '12-01T09:00']);
  expect(act).toHaveBeenCalledTimes(5);
});
