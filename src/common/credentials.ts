// Recognises credentials with the rules of secretlint's recommended preset. They are run directly, because they are
// synchronous and its engine is not.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { MASK_PREFIX } from './text.ts';

export interface Credential {
  /** Such as `github` or `private-key`. */
  kind: string;
  start: number;
  end: number;
}

interface Report {
  message: { messageId: string; data?: unknown };
  range: readonly [number, number];
}

/** The part of secretlint's rule interface that its text scanners use. */
interface Rule {
  meta: { id: string };
  create(
    context: { createTranslator(messages: never): unknown; report(report: Report): void },
    options: object,
  ): { file?(source: { content: string; ext?: string }): unknown };
}

/** No credential is shorter, with the context that identifies it. */
const MIN_TEXT_LENGTH = 12;
const URL_PASSWORD = /:\/\/[^\s:/@]{0,100}:([^\s/@]{1,200})@/dg;

/** Formats that the preset has no rule for. Group 1 is the secret. */
const EXTRA_FORMATS: [kind: string, pattern: RegExp][] = [
  // The preset needs a whole, unencrypted key.
  [
    'private-key',
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s+((?=[\w+/:-]{8})(?:(?:(?!-----)[^]){1,20000}?(?=\s{0,20}-----END )|[\w+/=:,-]+(?:\s+[\w+/=]{16,})*))/dg,
  ],
  ['google', /\b(AIza[\w-]{35})/dg],
  ['api-key', /\b(sk-(?=[\w-]{0,30}[A-Za-z\d]{20})(?=[\w-]{0,40}\d)[\w-]{20,})/dg],
  ['bearer-token', /\bBearer ((?=[\w.~+/-]{0,40}\d)[\w.~+/-]{20,}=*)/dg],
  ['password', /:\/\/[^\s:/@]{0,100}:((?=[^\s@]{0,200}\d)[^\s/@${}<>]{6,200})@/dg],
  [
    'variable',
    /(?:(?:API|ACCESS|SECRET|PRIVATE)_?KEY|TOKEN|SECRET|PASSWORD|PASSWD)=["']?((?=[\w+/=.!@#%^*~-]{0,40}\d)(?!\d+\b)[\w+/=.!@#%^*~-]{6,})/dg,
  ],
];

/** Too often wrong for source code and prose, where a wrong mask hides text from its reader. */
const LIKELY_FORMATS: typeof EXTRA_FORMATS = [
  ['password', URL_PASSWORD],
  ['variable', /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD)=["']?([^\s"'$]{6,})/dg],
];

const reports: (Report & { kind: string })[] = [];
const presetRules: Rule[] = rules;
const scanners = presetRules
  // A `secretlint-disable` comment in the text must not turn masking off.
  .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
  .map((rule) => {
    const kind = rule.meta.id
      .replace('@secretlint/secretlint-rule-', '')
      .replace('privatekey', 'private-key');
    const context = {
      createTranslator: () => (messageId: string, data: unknown) => ({ messageId, data }),
      report: (report: Report) => void reports.push({ ...report, kind }),
    };
    return rule.create(context, { enableIDScanRule: true });
  });

/** A rule's range is not always the secret: it can be a whole URL, or start at the variable's name. */
function locateSecret(content: string, { kind, message, range }: (typeof reports)[number]): Credential[] {
  const [start, end] = range;
  if (message.messageId === 'AWSAccountID') return [];
  if (message.messageId === 'AWSSecretAccessKey') {
    const key = String(Object.values(message.data ?? {})[0]);
    const keyStart = content.indexOf(key, start);
    return [{ kind, start: keyStart, end: keyStart + key.length }];
  }
  const [password] = matchFormat(content.slice(start, end), 'password', URL_PASSWORD);
  return [
    password
      ? { ...password, start: start + password.start, end: start + password.end }
      : { kind, start, end },
  ];
}

function matchFormat(content: string, kind: string, pattern: RegExp): Credential[] {
  return [...content.matchAll(pattern)].flatMap(({ indices }) => {
    const range = indices?.[1];
    return range ? [{ kind, start: range[0], end: range[1] }] : [];
  });
}

export interface ScanOptions {
  /** Also any password in a URL, and any value of a variable whose name suggests a secret. */
  includeLikely?: boolean;
}

/** In order, and without overlaps. */
export function findCredentials(text: string, { includeLikely }: ScanOptions = {}): Credential[] {
  if (text.length < MIN_TEXT_LENGTH) return [];
  // In pasted JSON, the `n` of an escaped line break would join the token after it. Offsets stay the same.
  const content = text.replace(/\\[nrt]/g, '  ');
  for (const scanner of scanners) scanner.file?.({ content, ext: '.txt' });
  const formats = includeLikely ? [...EXTRA_FORMATS, ...LIKELY_FORMATS] : EXTRA_FORMATS;
  const matches = [
    ...reports.splice(0).flatMap((report) => locateSecret(content, report)),
    ...formats.flatMap(([kind, pattern]) => matchFormat(content, kind, pattern)),
  ].filter(({ start }) => !content.startsWith(MASK_PREFIX, start));
  const credentials: Credential[] = [];
  for (const match of matches.sort((a, b) => a.start - b.start)) {
    const previous = credentials.at(-1);
    if (previous && match.start < previous.end) previous.end = Math.max(previous.end, match.end);
    else credentials.push(match);
  }
  return credentials;
}

/** Replaces each of `credentials` with a marker. Every line keeps its number. */
export function applyMasks(text: string, credentials: Credential[]): string {
  let masked = '';
  let offset = 0;
  for (const { kind, start, end } of credentials) {
    const lineBreaks = text.slice(start, end).replace(/[^\r\n]+/g, '');
    masked += `${text.slice(offset, start)}${MASK_PREFIX}${kind}]${lineBreaks}`;
    offset = end;
  }
  return masked + text.slice(offset);
}

export function maskCredentials(text: string, options?: ScanOptions): string {
  return applyMasks(text, findCredentials(text, options));
}

export function listCredentialKinds(credentials: Credential[]): string[] {
  return [...new Set(credentials.map(({ kind }) => kind))];
}
