import { defineOperation } from '../kernel/operation.ts';
import type { GetRequest } from '../kernel/operation.ts';
import type { createGetOperation } from './get.ts';

/** Each page of `get` reads the whole text again, so following its cursors takes quadratic time. */
export function createWholeItemOperation(get: ReturnType<typeof createGetOperation>) {
  return defineOperation({
    name: 'get_whole',
    description: 'Like get, with all of a long artifact, record or diff in one reply.',
    access: 'anyone',
    effect: 'read',
    input: get.input,
    handle(input, desk) {
      const request = { ...input, isWhole: true } satisfies Omit<GetRequest, 'id'>;
      return get.handle(request, desk);
    },
  });
}
