import fs from 'node:fs';
import { basename } from 'node:path';
import type { DeskAddress } from '../client/address.ts';
import { getErrorMessage } from '../common/errors.ts';
import { formatList } from '../common/text.ts';
import { migrations } from '../core/concepts.ts';
import { Desk } from '../core/desk.ts';
import { logEvent } from '../core/events/log.ts';
import { listMissingBlobItems } from '../core/overview/health.ts';
import { DESK_DIRECTORY } from '../protocol/desk-directory.ts';
import { LocalStorage } from '../store/local/local-storage.ts';
import type { Owner } from '../store/local/owners.ts';
import { containsDesk } from '../store/local/relocation.ts';
import { Store } from '../store/store.ts';
import { Checkout } from '../workspace/checkout.ts';
import { startCurrentTaskWriter } from './current-task-file.ts';
import { prepareDeskDirectory } from './desk-directory.ts';
import { createBusyHeartbeat } from './heartbeat.ts';
import { checkOwnerReplaceable, getNetworkNamespaceId } from './ownership.ts';
import { startScheduler } from './scheduler.ts';
import { TrustList } from './trust.ts';
import { WorkspaceFiles } from './workspace-files.ts';

/** Lets a deletion finish before the directory is written again. */
const DEBOUNCE_MS = 1000;

export interface LocalDesk {
  desk: Desk;
  close(): Promise<void>;
}

export interface LocalDeskOptions {
  address: DeskAddress;
  self: Pick<Owner, 'instance' | 'port'>;
  takeOver: boolean;
  log: (message: string) => void;
  onLost: (reason: unknown) => void;
}

/** The desk that is stored in a repository. */
export async function openLocalDesk({
  address,
  self,
  takeOver,
  log,
  onLost,
}: LocalDeskOptions): Promise<LocalDesk> {
  const owner = { ...self, place: getNetworkNamespaceId(), pid: process.pid, format: migrations.length };
  const mayReplace = (previous: Owner) => checkOwnerReplaceable(previous, address, takeOver);
  const directory = await prepareDeskDirectory(address, owner, mayReplace);
  const store = await Store.open(new LocalStorage(directory.path, owner, mayReplace), migrations);
  store.onStatement = createBusyHeartbeat(address);
  const desk = new Desk(
    store,
    new Checkout(address.root, (bytes) => store.blobs.put(bytes)),
    new TrustList(address),
  );

  const logDeskEvent = async (type: 'desk.restored' | 'desk.repaired', detail: string) => {
    log(detail);
    try {
      await desk.runAsDesk('host', () => (call) => ({
        data: logEvent(call, type, null, detail),
        text: detail,
      }));
      await store.checkpoint();
    } catch (error) {
      log(getErrorMessage(error));
    }
  };
  const files = new WorkspaceFiles(address.root, directory.path);
  const writeCurrentTask = startCurrentTaskWriter(desk, files, log);
  let stateFileUpdate = Promise.resolve();
  const updateStateFile = () =>
    (stateFileUpdate = stateFileUpdate
      .then(() => files.updateStateFile())
      .catch((error) => log(`${DESK_DIRECTORY}/state.db was not written: ${getErrorMessage(error)}`)));

  // An idle host, too, notices that it was replaced, or that its files were deleted or moved.
  const storageWatcher = watchEntries(directory.path, () => void store.confirm().catch(() => {}));
  const rootWatcher = watchEntries(
    address.root,
    () => {
      if (!fs.existsSync(address.root)) onLost('The repository was moved or deleted.');
      else if (!store.exists && containsDesk(files.directory))
        onLost('A desk was copied into the workspace.');
      else void Promise.all([updateStateFile(), writeCurrentTask()]);
    },
    [DESK_DIRECTORY, basename(address.root)],
  );
  store.on('warning', log).on('lost', onLost);
  store.on('checkpointed', () => void updateStateFile());
  store.on('restored', () => {
    storageWatcher.restart();
    void listMissingBlobItems(store).then((lost) => {
      const lossNote = lost.length > 0 ? ` The stored content of ${formatList(lost, 50)} is gone.` : '';
      return logDeskEvent(
        'desk.restored',
        `The desk's directory was deleted and has been written again from memory.${lossNote}`,
      );
    });
  });
  desk.signals.once('event', storageWatcher.restart);
  const repairs = [...directory.notices, ...store.damage];
  if (repairs.length > 0) await logDeskEvent('desk.repaired', repairs.join(' '));
  void updateStateFile();
  const stopTimer = startScheduler(desk, log);

  return {
    desk,
    async close() {
      storageWatcher.stop();
      rootWatcher.stop();
      await stopTimer();
      await writeCurrentTask();
      await store.close();
      await stateFileUpdate;
    },
  };
}

/** Calls `onChange` once entries of `directory` have stopped appearing and disappearing. `names` limits which count. */
function watchEntries(directory: string, onChange: () => void, names?: string[]) {
  let watcher: fs.FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;
  const scheduleChange = (event: string, name?: string | null) => {
    if (event === 'change' || (name && names && !names.includes(name))) return;
    clearTimeout(timer);
    timer = setTimeout(onChange, DEBOUNCE_MS).unref();
  };
  const stop = () => {
    clearTimeout(timer);
    watcher?.close();
  };
  const restart = () => {
    stop();
    try {
      watcher = fs
        .watch(directory, { persistent: false }, scheduleChange)
        .on('error', () => scheduleChange('error'));
    } catch {
      // The directory does not exist yet, or no watches are left. Every call checks as well.
    }
  };
  restart();
  return { restart, stop };
}
