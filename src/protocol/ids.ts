/** The letter in the ids of each table's rows. */
export interface IdPrefixes {
  artifacts: 'A';
  changes: 'D';
  claims: 'C';
  findings: 'F';
  handoffs: 'H';
  records: 'R';
  reviews: 'V';
  rules: 'P';
  runs: 'X';
  schedules: 'S';
  tasks: 'T';
  workflows: 'W';
}

/** An item's id, such as `H-12`. */
export type Id<Prefix extends string = string> = `${Prefix}-${number}`;
export type HandoffId = Id<'H'>;
export type TaskId = Id<'T'>;

/** The number in an `Id`, as its table stores it. Neither a plain number nor another table's is assignable to it. */
export type RowId<Prefix extends string> = number & { readonly prefix: Prefix };

/** `Value` with plain strings for its ids, as the typed client takes and returns it. */
export type WithPlainIds<Value> = Value extends Id
  ? string
  : Value extends RowId<string>
    ? number
    : Value extends object
      ? { [Key in keyof Value]: WithPlainIds<Value[Key]> }
      : Value;

/** `h-12`, `H12` and `#H-012` are all `H-12`. Undefined for anything that is not an id. */
export function parseId(input: string): Id | undefined {
  const match = /^[#`"']?([a-z])[-_ \u2010-\u2015]?0*(\d{1,12})[`"'.,]?$/i.exec(input.trim());
  return match ? `${match[1]?.toUpperCase()}-${Number(match[2])}` : undefined;
}

/** Whether `value` is an id with `prefix`, in the form that `parseId` returns. */
export function isId<Prefix extends string>(
  prefix: Prefix,
  value: string | null | undefined,
): value is Id<Prefix> {
  return value?.[0] === prefix && /^.-\d+$/.test(value);
}

export function formatId<Prefix extends string>(prefix: Prefix, rowId: RowId<NoInfer<Prefix>>): Id<Prefix> {
  return `${prefix}-${rowId}`;
}

export function formatOptionalId<Prefix extends string>(
  prefix: Prefix,
  rowId: RowId<NoInfer<Prefix>> | null,
) {
  return rowId === null ? null : formatId(prefix, rowId);
}

export function toRowId<Prefix extends string>(id: Id<Prefix>): RowId<Prefix> {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the brand exists only in the type.
  return Number(id.slice(2)) as RowId<Prefix>;
}

/** Null, which matches no row in SQL, unless `value` is an id with `prefix`. */
export function findRowId<Prefix extends string>(prefix: Prefix, value: string): RowId<Prefix> | null {
  return isId(prefix, value) ? toRowId(value) : null;
}
