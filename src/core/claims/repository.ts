import { formatList } from '../../common/text.ts';
import { formatShortDuration } from '../../common/time.ts';
import type { AllowedActions } from '../../protocol/actions.ts';
import { findRowId, formatId, formatOptionalId, type RowId } from '../../protocol/ids.ts';
import { logEvent } from '../events/log.ts';
import { enqueueNews } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';

export interface Claim {
  id: RowId<'C'>;
  lane: string;
  pattern: string;
  task: RowId<'T'> | null;
  expires_at: number;
}

export interface ClaimRow {
  id: string;
  status: 'held';
  lane: string;
  /** A path or a glob, from the top of any worktree. */
  pattern: string;
  task: string | null;
  expiresAt: number;
  allowedActions: AllowedActions<'claim'>;
}

export function toClaimRow({ id: number, lane, pattern, task, expires_at }: Claim): ClaimRow {
  return {
    id: formatId('C', number),
    status: 'held',
    lane,
    pattern,
    task: formatOptionalId('T', task),
    expiresAt: expires_at,
    allowedActions: ['release'],
  };
}

export function formatClaimLine({ pattern, lane, expiresAt }: ClaimRow, now: number): string {
  return `${pattern} is held by ${lane} for another ${formatShortDuration(expiresAt - now)}`;
}

export function listActiveClaims({ db, now }: TransactionContext): ClaimRow[] {
  return db.all<Claim>('SELECT * FROM claims WHERE expires_at>? ORDER BY id DESC', now).map(toClaimRow);
}

export function deleteClaims(call: TransactionContext, claims: ClaimRow[]): void {
  for (const claim of claims) call.db.write('DELETE FROM claims WHERE id=?', findRowId('C', claim.id));
  if (claims.length > 0)
    logEvent(
      call,
      'claim.released',
      null,
      formatList(
        claims.map(({ pattern }) => pattern),
        5,
      ),
    );
}

/** For a release that only the person asked for: a holder would otherwise go on as if the paths were its own. */
export function notifyClaimHolders(call: TransactionContext, claims: ClaimRow[]): void {
  for (const { id, lane, pattern } of claims) {
    enqueueNews(call, lane, {
      kind: 'guidance',
      subject: id,
      headline: `${id} on ${pattern} was released by the person`,
      text: 'Other lanes may now edit there.',
    });
  }
}

export function releaseClaims(call: TransactionContext, predicate: (claim: ClaimRow) => boolean): number {
  const claims = listActiveClaims(call).filter(predicate);
  deleteClaims(call, claims);
  return claims.length;
}
