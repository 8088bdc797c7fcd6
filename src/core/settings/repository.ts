import type { Transaction } from '../../store/transaction.ts';

const DEFAULT_BUDGET = 2000;

export function readSetting(db: Transaction, name: string): string | undefined {
  return db.column<string>('SELECT value FROM settings WHERE name=?', name)[0];
}

export function writeSetting(db: Transaction, name: string, value: string): void {
  db.write('INSERT OR REPLACE INTO settings VALUES(?,?)', name, value);
}

/** The tokens that a brief or a return may push into its reader's context. */
export function getBudget(db: Transaction, budgetName: 'brief' | 'return'): number {
  return Number(readSetting(db, `${budgetName}_budget`) ?? DEFAULT_BUDGET);
}
