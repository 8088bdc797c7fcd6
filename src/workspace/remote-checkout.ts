import { OVERLAY_FILE } from '../protocol/lanes.ts';
import type { LegacyTake, WorkRange } from './changes/types.ts';
import type { AnyCheckout } from './checkout.ts';
import { resolveCommit } from './git.ts';
import { resolveInRepository, type PathBase, type RepoPath } from './paths.ts';
import { parsePointer } from './pointer.ts';
import { isSecretPath } from './secrets.ts';

// A team server has no checkout, and asks its caller's. A new method of `Checkout` needs a line here, and one in
// no-checkout.ts.

/** A call as the client made it, which bounds what the server may ask in return. */
export interface OriginatingCall {
  operation: string;
  root: string;
  location: PathBase;
  /** The string values of the argument with this name, at any depth. */
  getArgumentValues: (argument: string) => string[];
  isOwnLegacyTake: (take: LegacyTake) => boolean;
}

type RemotePermissions = {
  [Method in keyof AnyCheckout]: (
    call: OriginatingCall,
    ...args: Parameters<AnyCheckout[Method]>
  ) => boolean | Promise<boolean>;
};

/** For methods that return only names, branches and commit ids, and no file content. */
const allowAlways = () => true;

function isNamedFile({ root, location, getArgumentValues }: OriginatingCall, file: RepoPath): boolean {
  return getArgumentValues('file').some((raw) => {
    const pointer = parsePointer(raw);
    const resolvesToFile = (base: PathBase) => {
      try {
        return 'path' in pointer && resolveInRepository(root, base, pointer.path).path === file.path;
      } catch {
        return false;
      }
    };
    return resolvesToFile(location) || resolvesToFile({ worktree: file.worktree });
  });
}

/** The start of a capture decides how much it holds, so that is never the server's to choose. */
async function isRequestedCapture(
  { operation, root, getArgumentValues, isOwnLegacyTake }: OriginatingCall,
  worktree: string,
  since: WorkRange | string,
) {
  if (operation === 'continue_work')
    return since === 'HEAD' && getArgumentValues('worktree').includes(worktree);
  const [bases, isLaneRequest] = [getArgumentValues('changes'), getArgumentValues('changes_of').length > 0];
  if (typeof since !== 'string') {
    const { take } = since;
    if (!take) return operation === 'changes_recapture';
    // The capture itself refuses a snapshot id that this machine did not issue.
    const isOwnTake = 'snapshot' in take ? !('dirty' in take) : isOwnLegacyTake(take);
    return (operation === 'handoff_return' || bases.length > 0 || isLaneRequest) && isOwnTake;
  }
  if (isLaneRequest) return since === ((await resolveCommit(root)) ?? 'HEAD');
  return bases.some((raw) => raw === since || raw.startsWith(`${since}..`));
}

/** Whether the client answers a question. Content leaves the machine only where the call itself asked for that. */
export const REMOTE_PERMISSIONS: RemotePermissions = {
  place: allowAlways,
  identifyWorktrees: allowAlways,
  resolve: allowAlways,
  commit: allowAlways,
  statuses: allowAlways,
  unmergedCommits: allowAlways,
  readSettingsFile: (_, name) => name === OVERLAY_FILE,
  liveStates: (_, files) => !files.some(({ path }) => isSecretPath(path)),
  anchors: (call, positions) => positions.every((location) => isNamedFile(call, location)),
  // The answer is a line number, for a line whose text the server already has.
  locateAnchors: (_, queries) => !queries.some(({ path }) => isSecretPath(path)),
  snapshot: ({ operation }) => operation === 'handoff_take',
  changes: isRequestedCapture,
  pin: ({ location, getArgumentValues }, { worktree, cwd = worktree }, pointers) =>
    (cwd === location.cwd || cwd === worktree) &&
    // A URL reads no file, and differs from the given one if the server has masked a credential in it.
    pointers.every(
      (pointer) => getArgumentValues('artifacts').includes(pointer) || 'url' in parsePointer(pointer),
    ),
};
