// Hook payloads and transcripts are the vendors' own and change often, so they are read by path and nothing is
// required of them.

export function getValueAt(value: unknown, ...path: string[]): unknown {
  return path.reduce<unknown>(
    (inner, key) => (typeof inner === 'object' && inner !== null ? Reflect.get(inner, key) : undefined),
    value,
  );
}

/** The first of these fields that holds a non-empty string. */
export function findStringField(payload: unknown, ...names: string[]): string | undefined {
  const result = names
    .map((name) => getValueAt(payload, name))
    .find((value) => value && typeof value === 'string');
  return typeof result === 'string' ? result : undefined;
}

/** The sum of those of these fields that hold a number, or undefined if it is 0. */
export function sumNumberFields(usage: unknown, ...names: string[]): number | undefined {
  const numbers = names.map((name) => getValueAt(usage, name)).filter((value) => typeof value === 'number');
  return Math.round(numbers.reduce((sum, number) => sum + number, 0)) || undefined;
}

export function tryParseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export function getStringAt(value: unknown, ...path: string[]): string {
  const result = getValueAt(value, ...path);
  return typeof result === 'string' ? result : '';
}

export function getArrayAt(value: unknown, ...path: string[]): unknown[] {
  const result = getValueAt(value, ...path);
  return Array.isArray(result) ? result : [];
}

/** A string, or the text of a list of content blocks. */
export function extractContentText(content: unknown): string {
  if (typeof content === 'string') return content;
  return getArrayAt(content)
    .map((block) => getStringAt(block, 'text'))
    .filter(Boolean)
    .join('\n');
}
