/** Parses JSON that this program wrote, in this process or another. The result is not validated against `Value`. */
export function parseTrustedJson<Value>(json: string): Value {
  return JSON.parse(json);
}
