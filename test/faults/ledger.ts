import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { createBrief } from '../support/desk.ts';

/** Asks the real `sqlite3`. */
export function querySqlite(file, sql) {
  return execFileSync('sqlite3', ['-readonly', file, sql], { encoding: 'utf8', maxBuffer: 2 ** 30 }).trim();
}

export const getStoragePath = ({ root }, name = '') => join(new DeskAddress(root).storageDirectory, name);

/** The details of the desk's reports on itself, such as `desk.repaired`. */
export async function readDeskEvents(desk, type) {
  return (await desk.person.list('events', { type })).items.map(({ detail }) => detail).join('\n');
}

/** Every send that was acknowledged, as `ID OBJECTIVE`. */
export class Ledger {
  acknowledged: string[] = [];
  #sent = 0;

  async send(agent, overrides = {}) {
    const objective = `Job ${++this.#sent}`;
    const reply = await agent('handoff_send', createBrief('coder', { objective, ...overrides }));
    this.acknowledged.push(`${reply.split(' ')[0]} ${objective}`);
  }

  async sendMany(agent, count, overrides = {}) {
    for (let sent = 0; sent < count; sent++) await this.send(agent, overrides);
  }

  /** The agents send without a pause while `faults` runs. A refusal fails the test. */
  async writeDuring(agents, faults) {
    let isFinished = false;
    const writing = agents.map(async (agent) => {
      while (!isFinished) await this.send(agent);
    });
    await Promise.all([...writing, faults()].map((work) => work.finally(() => (isFinished = true))));
  }

  /** Resolves once this many more sends have been acknowledged. */
  async waitForProgress(count = 1) {
    const target = this.acknowledged.length + count;
    await expect.poll(() => this.acknowledged.length, { interval: 5 }).toBeGreaterThanOrEqual(target);
  }

  /** Stops the host. Its file must be sound, with each acknowledged send once and no other. */
  async check(desk) {
    await desk.person.list('lanes');
    await desk.stopHost('SIGTERM');
    const file = getStoragePath(desk, 'state.db');
    expect(querySqlite(file, 'PRAGMA integrity_check; PRAGMA foreign_key_check')).toBe('ok');
    const stored = querySqlite(file, "SELECT 'H-'||id||' '||title FROM handoffs").split('\n');
    expect(stored.sort()).toEqual(this.acknowledged.toSorted());
  }
}
