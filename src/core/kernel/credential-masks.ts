import { applyMasks, findCredentials, listCredentialKinds } from '../../common/credentials.ts';
import type { Credential } from '../../common/credentials.ts';
import { MASKED_EVENT } from '../../protocol/masks.ts';
import type { TransactionContext, Reply } from './operation.ts';

function isContainer(value: unknown): value is object {
  return (
    Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype)
  );
}

function listStrings(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return isContainer(value) ? Object.values(value).flatMap(listStrings) : [];
}

/** Masks the credentials in every string of `input`, in place. Returns their kinds. */
export function maskInput(input: unknown): string[] {
  // One scan for the usual call, which has none.
  if (!isContainer(input) || findCredentials(listStrings(input).join('\n')).length === 0) return [];
  const masked: Credential[][] = [];
  const visit = (container: object): void => {
    for (const [key, value] of Object.entries(container)) {
      if (isContainer(value)) visit(value);
      if (typeof value !== 'string') continue;
      const credentials = findCredentials(value);
      masked.push(credentials);
      Reflect.set(container, key, applyMasks(value, credentials));
    }
  };
  visit(input);
  return listCredentialKinds(masked.flat());
}

/** Tells the caller what its call had masked: in the text and, for a program, in `data.masked`. */
export function addMaskingNotice({ logged }: TransactionContext, reply: Reply): Reply {
  const masked = logged.flatMap(({ type, detail }) => (type === MASKED_EVENT && detail ? [detail] : []));
  if (masked.length === 0) return reply;
  const { data } = reply;
  return {
    ...reply,
    data: isContainer(data) && !Array.isArray(data) ? { ...data, masked } : data,
    text: `${reply.text}\nCredentials were masked, and are not stored: ${masked.join('; ')}. Refer to a secret by where it is kept, such as a variable's name.`,
  };
}
