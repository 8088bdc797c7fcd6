import { DeskError } from '../../protocol/errors.ts';

// For tools whose `action` decides which of the other arguments apply.

export function requireArgument<Value>(value: Value | undefined, name: string, action: string): Value {
  if (value === undefined) throw new DeskError('invalid', `action=${action} needs ${name}. Add it.`);
  return value;
}

/** An argument that the action would ignore is refused, never dropped. */
export function rejectUnusedArguments<Input extends { action: string }>(
  input: Input,
  actionsByArgument: Partial<Record<keyof Input, Input['action'][]>>,
): void {
  for (const [name, actions] of Object.entries<string[] | undefined>(actionsByArgument)) {
    const value: unknown = Reflect.get(input, name);
    // An empty object holds nothing to drop, and some clients send one for every unused argument.
    const isEmpty = value instanceof Object ? Object.keys(value).length === 0 : value === undefined;
    if (isEmpty || actions?.includes(input.action)) continue;
    throw new DeskError(
      'invalid',
      `${name} goes only with action=${actions?.join(' or ')}. Nothing was changed.`,
    );
  }
}
