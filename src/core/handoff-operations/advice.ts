import type { Effort } from '../handoffs/repository.ts';
import type { TransactionContext } from '../kernel/operation.ts';

// Hints for a sender. None of them stops a send.

const MAX_WORKERS: Record<Effort, number> = { lookup: 1, comparison: 4, deep: Infinity };
const SIBLINGS_PER_STAGE = 12;
const SIMILARITY_THRESHOLD = 0.8;
const MAX_CACHED_TITLES = 2000;

export function formatFanOutNotice(effort: Effort, workerCount: number): string | undefined {
  if (workerCount <= MAX_WORKERS[effort]) return undefined;
  const suggested = effort === 'lookup' ? 'one worker' : '2 to 4 workers';
  return `Effort ${effort} suggests ${suggested}, and this fan-out has ${workerCount}. Cancel any that you do not need.`;
}

const wordsByTitle = new Map<string, Set<string>>();

function getTitleWords(title: string): Set<string> {
  let words = wordsByTitle.get(title);
  if (!words) {
    if (wordsByTitle.size >= MAX_CACHED_TITLES) wordsByTitle.clear();
    words = new Set(title.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu));
    wordsByTitle.set(title, words);
  }
  return words;
}

function isSimilar(a: Set<string>, b: Set<string>): boolean {
  let sharedCount = 0;
  for (const word of a) if (b.has(word)) sharedCount++;
  return sharedCount / (a.size + b.size - sharedCount) >= SIMILARITY_THRESHOLD;
}

const buildLatestSql = (stage: string) =>
  `SELECT * FROM (SELECT id||' '||receiver||' '||title AS line FROM handoffs WHERE sender=?1 AND stage='${stage}' ORDER BY id DESC LIMIT ${SIBLINGS_PER_STAGE})`;
const SIBLINGS_SQL = `SELECT group_concat(line, char(10)) FROM (${['review', 'queued', 'active'].map(buildLatestSql).join(' UNION ALL ')})`;

/** Compares an objective with those of the sender's latest open handoffs. */
export function formatRepeatNotice({ db, lane }: TransactionContext, title: string): string | undefined {
  const words = getTitleWords(title);
  for (const line of db.column<string | null>(SIBLINGS_SQL, lane)[0]?.split('\n') ?? []) {
    const [number = '', receiver = ''] = line.split(' ', 2);
    if (isSimilar(words, getTitleWords(line.slice(number.length + receiver.length + 2)))) {
      return `This nearly repeats H-${number}, still open for ${receiver}. Cancel one, or revise so that their scopes differ.`;
    }
  }
  return undefined;
}
