/** One finding of `doctor`. */
export interface Diagnostic {
  subject: string;
  result: 'ok' | 'note' | 'fail';
  detail: string;
  /** How to fix it. */
  advice?: string;
  /** Whether `--take-over` would fix it. */
  canTakeOver?: boolean;
}

const SUBJECT_WIDTH = 13;

export function formatDiagnostics(diagnostics: Diagnostic[]): string {
  const lines = diagnostics.flatMap(({ subject, result, detail, advice }) => {
    const label = `${result === 'fail' ? 'FAIL' : result.padEnd(4)}  ${subject.padEnd(SUBJECT_WIDTH)}`;
    return [label + detail, ...(advice ? [' '.repeat(label.length) + advice] : [])];
  });
  return lines.join('\n');
}
