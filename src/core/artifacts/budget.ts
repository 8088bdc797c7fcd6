import { truncateToLine, formatCount } from '../../common/text.ts';
import { countTokens } from '../../common/tokens.ts';
import type { Id } from '../../protocol/ids.ts';
import type { TransactionContext, PrepareContext } from '../kernel/operation.ts';
import { getBudget } from '../settings/repository.ts';
import { prepareTextArtifact, saveLink } from './links.ts';
import type { ArtifactDraft } from './links.ts';

/** A moved part is replaced by a preview and a pointer. */
const MAX_PREVIEW_LENGTH = 240;
const POINTER_TOKENS = 20;

export interface BudgetFit<Part extends string> {
  tokens: number;
  moved: { part: Part; opening: string; draft: ArtifactDraft }[];
}

/** Moves the largest parts, each whole, into artifacts until the rest is within the budget. */
export async function fitToBudget<Part extends string>(
  desk: PrepareContext,
  budgetName: 'brief' | 'return',
  parts: [Part, string][],
): Promise<BudgetFit<Part>> {
  const budget = await desk.readUnsynced((db) => getBudget(db, budgetName));
  const measuredParts = parts.map(([part, text]) => ({ part, text, tokens: countTokens(text) }));
  const fitted: BudgetFit<Part> = {
    tokens: measuredParts.reduce((sum, { tokens }) => sum + tokens, 0),
    moved: [],
  };
  for (const { part, text, tokens } of measuredParts.sort((a, b) => b.tokens - a.tokens)) {
    if (fitted.tokens <= budget) break;
    const opening = truncateToLine(text, Math.min(MAX_PREVIEW_LENGTH, Math.floor(budget / 12)));
    fitted.tokens += countTokens(opening) + POINTER_TOKENS - tokens;
    const draft = await prepareTextArtifact(desk, `${part} of a ${budgetName}, in full`, text);
    fitted.moved.push({ part, opening, draft: { ...draft, isBriefOverflow: budgetName === 'brief' } });
  }
  return fitted;
}

export interface Overflow<Part extends string> {
  /** What to store instead of each moved part. */
  standIns: Partial<Record<Part, string>>;
  artifacts: Id<'A'>[];
  /** For the reply. */
  notice?: string;
}

export function saveOverflow<Part extends string>(
  call: TransactionContext,
  { moved }: BudgetFit<Part>,
  isShared: boolean,
): Overflow<Part> {
  const overflow: Overflow<Part> = { standIns: {}, artifacts: [] };
  const notices = moved.map(({ part, opening, draft }) => {
    const id = saveLink(call, draft, isShared);
    overflow.artifacts.push(id);
    overflow.standIns[part] = `${opening} [in full: ${id}, ${formatCount(draft.tokens, 'token')}]`;
    return `${part} moved whole into artifact ${id}`;
  });
  if (notices.length > 0) overflow.notice = `Over the token budget: ${notices.join(', ')}. Nothing was lost.`;
  return overflow;
}
