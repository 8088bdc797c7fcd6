import { DeskError } from '../../protocol/errors.ts';
import { shortText } from '../kernel/fields.ts';
import type { PrepareContext, Services, Step } from '../kernel/operation.ts';

const TRANSFER_TIMEOUT_MS = 120_000;
const MAX_TRANSFERS = 8;

export const transferId = shortText(64).describe('A random name that the client gives to one transfer');

/** The answer when a transfer is not known, as after a restart of the host. */
export const INTERRUPTED: Step<null> = () => ({
  data: null,
  text: 'The transfer was interrupted. Start again.',
});

export async function getMainWorktree(desk: PrepareContext): Promise<string> {
  return ((await desk.checkout.place()) ?? desk.location).worktree;
}

type Desk = Pick<Services, 'signals'>;

/** Imports or exports in progress, in memory and per desk. An idle one expires. */
export class TransferRegistry<State> {
  readonly #byDesk = new WeakMap<Desk['signals'], Map<string, { held: State; expiry: NodeJS.Timeout }>>();

  add(desk: Desk, id: string, held: State): State {
    this.delete(desk, id);
    const transfers = this.#byDesk.get(desk.signals) ?? new Map();
    if (transfers.size >= MAX_TRANSFERS)
      throw new DeskError(
        'busy',
        `${MAX_TRANSFERS} files are on their way already. Try again in two minutes.`,
      );
    const expiry = setTimeout(() => transfers.delete(id), TRANSFER_TIMEOUT_MS).unref();
    this.#byDesk.set(desk.signals, transfers.set(id, { held, expiry }));
    return held;
  }

  find(desk: Desk, id: string): State | undefined {
    const transfer = this.#byDesk.get(desk.signals)?.get(id);
    transfer?.expiry.refresh();
    return transfer?.held;
  }

  delete(desk: Desk, id: string): void {
    const transfers = this.#byDesk.get(desk.signals);
    clearTimeout(transfers?.get(id)?.expiry);
    transfers?.delete(id);
  }
}
