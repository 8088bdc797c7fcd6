type Fields = Record<string, string | number | undefined>;

/** One JSON object a line, on standard output. No token and nothing of a desk's content goes in. */
export function writeLog(level: 'info' | 'warn' | 'error', event: string, fields: Fields = {}): void {
  process.stdout.write(`${JSON.stringify({ time: new Date().toISOString(), level, event, ...fields })}\n`);
}
