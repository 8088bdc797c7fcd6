import { DeskError } from '../../protocol/errors.ts';
import type { Kind } from './operation.ts';

export function requireKind(kinds: readonly Kind[], itemId: string): Kind {
  const kind = kinds.find(({ prefix }) => prefix === itemId.charAt(0));
  if (kind) return kind;
  const prefixes = kinds.flatMap(({ prefix, name }) => (prefix ? [`${prefix}-n (${name})`] : []));
  throw new DeskError(
    'not_found',
    `${itemId} is not an id that can be read or updated. Those are ${prefixes.join(', ')}.`,
  );
}
