import { createInterface } from 'node:readline';

// Escape sequences could repaint the screen, and direction overrides could reorder what the person approves.
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu;

const escapeCharacter = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export function escapeControlCharacters(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNPRINTABLE, escapeCharacter);
}

export function printText(text: string): void {
  process.stdout.write(`${escapeControlCharacters(text).replace(/\n$/, '')}\n`);
}

/** The escapes are JSON's own, so the value is unchanged. */
export function printJson(value: unknown): void {
  printText(JSON.stringify(value, null, 2));
}

export function isInteractive(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Asks on standard error, so that standard output stays the result. */
export function promptYesNo(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    terminal.on('close', () => resolve(false));
    terminal.question(`${escapeControlCharacters(question)} [y/N] `, (answer) => {
      resolve(/^y(es)?$/i.test(answer.trim()));
      terminal.close();
    });
  });
}

const PROGRESS_INTERVAL_MS = 500;

/** On a terminal, shows the progress of `callback` once it has run for `PROGRESS_INTERVAL_MS`. */
export async function withProgress<Result>(
  label: string,
  callback: (onProgress: (fraction: number) => void) => Promise<Result>,
): Promise<Result> {
  let percentage = '';
  const drawLine = (text: string) => process.stderr.isTTY && process.stderr.write(`\r\u001B[K${text}`);
  const timer = setInterval(() => drawLine(`${label}… ${percentage}`), PROGRESS_INTERVAL_MS);
  try {
    return await callback((fraction) => (percentage = `${Math.min(99, Math.floor(fraction * 100))}%`));
  } finally {
    clearInterval(timer);
    drawLine('');
  }
}

/** What is typed is not shown. */
export function promptSecret(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(`${escapeControlCharacters(question)} `);
  return new Promise<string>((resolve) =>
    terminal.on('line', resolve).on('close', () => resolve('')),
  ).finally(() => {
    terminal.close();
    process.stderr.write('\n');
  });
}
