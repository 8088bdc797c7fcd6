import { randomUUID } from 'node:crypto';
import { onTestFinished, vi } from 'vitest';
import { migrations } from '../../../src/core/concepts.ts';
import { Desk } from '../../../src/core/desk.ts';
import { runDueTimers } from '../../../src/core/timers.ts';
import { Store } from '../../../src/store/store.ts';
import { Checkout } from '../../../src/workspace/checkout.ts';
import { createScratchDirectory } from '../../support/desk.ts';

export const createTaskNode = (id, rest = {}) => ({
  id,
  type: 'task',
  to: id,
  objective: `Do ${id}.`,
  output: 'A summary.',
  sources: 'The code.',
  boundaries: 'None.',
  ...rest,
});
export const createGateNode = (id, rest = {}) => ({ id, type: 'gate', question: `Pass ${id}?`, ...rest });
export const createConditionNode = (id, expression) => ({ id, type: 'condition', expression });

/** Edges are written `from>to` or `from>to:on`. */
export function createFlow(nodes, edges = '', rest = {}) {
  const parsed = edges.split(' ').flatMap((edge) => (edge ? [edge.split(/[>:]/)] : []));
  return { name: 'Flow', nodes, edges: parsed.map(([from, to, on]) => ({ from, to, on })), ...rest };
}

/** Sets a fake system time until the test finishes. */
export function setClock(time) {
  vi.setSystemTime(time);
  onTestFinished(() => void vi.useRealTimers());
}

/** A journal in memory, whose next append can be made to end in a crash. */
function createMemoryStorage() {
  const records = [];
  const blobs = new Map();
  const storage = {
    crash: undefined,
    blobs: {
      put: async (bytes) => (blobs.set(String(blobs.size), Buffer.from(bytes)), String(blobs.size - 1)),
      get: async (hash) => blobs.get(hash),
      has: async (hash) => blobs.has(hash),
    },
    recover: async () => ({
      records: structuredClone(records),
      lastSeq: records.length,
      journalBytes: 0,
      damage: [],
    }),
    async append(record) {
      const { crash } = storage;
      storage.crash = undefined;
      if (crash !== 'before') records.push(structuredClone(record));
      if (crash) throw new Error('Simulated crash in append().');
      return 0;
    },
    checkpoint: async () => {},
    confirm: async () => {},
    close: async () => {},
  };
  return storage;
}

/** The core in this process, for tests that set the clock or crash it hundreds of times. */
export async function createInProcessDesk() {
  const storage = createMemoryStorage();
  const root = createScratchDirectory();
  const trusted = new Set();
  let store;
  const self = {
    core: undefined,
    root,
    trusted,
    async restart() {
      await store?.close();
      store = await Store.open(storage, migrations);
      self.core = new Desk(store, new Checkout(root, storage.blobs.put), trusted);
    },
    /** The next write reaches the disk or does not, and either way its caller gets no reply. */
    crashNext: (when) => (storage.crash = when),
    tick: () => retryAfterCrash(() => self.core.runAsDesk('timer', () => runDueTimers)),
    person: (operation, input = {}) => callOperation({ role: 'person' }, operation, input),
    lane:
      (defaultLane) =>
      (operation, input = {}) =>
        callOperation({ role: 'agent', defaultLane }, operation, input),
    get: (id) => self.person('get', { id }),
    list: async (kind, query = {}) =>
      (await self.person('list', { kind, limit: 1000, ...query })).items.reverse(),
    save: (definition) => self.person('workflow', { action: 'save', definition }),
    start: async (definition, inputs) =>
      self.person('workflow', { action: 'run', id: (await self.save(definition)).id, inputs }),
    steps: async (id = 'X-1') =>
      Object.fromEntries((await self.get(id)).steps.map((step) => [step.node, step.status])),
    /** The lane takes its next handoff, does `work` and returns. */
    async finish(name, status = 'done', work = async (_lane) => {}) {
      const lane = self.lane(name);
      const { id } = await lane('handoff_take');
      await work(lane);
      await lane('handoff_return', { id, status, summary: `${name} is ${status}.` });
      return id;
    },
  };
  async function retryAfterCrash(attempt) {
    const willCrash = storage.crash !== undefined;
    try {
      return await attempt();
    } catch (error) {
      if (!willCrash || storage.crash !== undefined) throw error;
      await self.restart();
      return attempt();
    }
  }
  async function callOperation(caller, operation, input) {
    const request = { operation, body: JSON.stringify(input), wants: 'both', idempotencyKey: randomUUID() };
    const { data, text } = JSON.parse(
      await retryAfterCrash(() =>
        self.core.handleRequest({ ...request, caller: { via: 'test', ...caller } }),
      ),
    );
    return { ...data, replyText: text };
  }
  await self.restart();
  onTestFinished(() => store.close());
  return self;
}
