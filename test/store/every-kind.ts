import { kinds } from '../../src/core/concepts.ts';
import { createBrief } from '../support/desk.ts';

export const FILES = { 'src/links.js': 'export const lifetime = Infinity;\n' };

/** Leaves the first part in a checkpoint and the rest in the journal. */
export async function addEveryKind(desk) {
  const [planner, coder, reviewer] = ['planner', 'coder', 'reviewer'].map((name) => desk.lane(name));
  const { person } = desk;
  await planner('record', { kind: 'task', text: 'Expire short links' });
  await planner('record', { kind: 'note', key: 'plan/api', text: 'Café 链接 refreshToken. '.repeat(500) });
  for (const kind of ['decision', 'dead_end', 'blocker', 'action'])
    await planner('record', { kind, text: `A ${kind}.` });
  await planner('record', { kind: 'check', text: 'npm test', outcome: 'passed' });
  await planner('record', { kind: 'message', to: 'reviewer', text: 'A review is coming.' });
  await planner(
    'handoff_send',
    createBrief('coder', { context: ['plan/'], artifacts: ['src/links.js:1', 'https://example.com'] }),
  );
  await planner('handoff_send', createBrief('reviewer', { after: ['H-1'] }));
  await planner('handoff_send', createBrief('tester'));
  await person.call('rebrief', { id: 'H-1', note: 'Thirty days.' });
  await person.call('reject', { id: 'H-3', reason: 'Not yet.' });
  await coder('handoff_take');
  desk.write({ 'src/links.js': 'export const lifetime = 30;\n' });
  await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'They expire.' });
  await desk.stopHost('SIGTERM');

  const findings = [{ severity: 'high', title: 'Thirty of what?', file: 'src/links.js', line: 1 }];
  await reviewer('review', { subject: 'H-1', verdict: 'request_changes', findings });
  await coder('claim', { paths: ['src/**'] });
  await person.call('rule_add', { from: 'planner', to: 'docs' });
  const { to: _, ...briefFields } = createBrief('docs');
  const definition = {
    name: 'Document',
    nodes: [{ id: 'write', type: 'task', to: 'docs', ...briefFields }],
    edges: [],
  };
  await person.call('workflow', { action: 'save', definition });
  await person.call('workflow', { action: 'run', id: 'W-1' });
  await person.call('schedule', { action: 'save', cron: '@daily', timezone: 'UTC', workflow: 'W-1' });
}

/** The ids of every kind's items. Claims are left out, because they expire. */
export async function readInventory(desk) {
  const inventory = {};
  for (const { name } of kinds.filter((kind) => kind.name !== 'claims')) {
    const { items } = await desk.person.list(name, { status: 'all', limit: 1000 });
    inventory[name] = items.map(({ id, status }) => (name === 'lanes' ? id : `${id} ${status}`));
  }
  return inventory;
}
