import { getErrorMessage } from '../../common/errors.ts';
import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { CheckoutAnswer, CheckoutQuestion } from '../../protocol/team.ts';
import type { PathBase } from '../../workspace/paths.ts';
import type { PutBlob } from '../../workspace/pin.ts';
import { REMOTE_PERMISSIONS, type OriginatingCall } from '../../workspace/remote-checkout.ts';
import type { DeskAddress } from '../address.ts';
import { TeamCheckout } from './checkout.ts';
import { isOwnLegacyTake } from './snapshots.ts';

/** Some clients send a list as its JSON text. */
function parseJsonList(text: string): unknown {
  try {
    return /^\s*\[\s*["{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function collectArgumentValues(argument: string, value: unknown, isInArgument = false): string[] {
  if (Array.isArray(value))
    return value.flatMap((item) => collectArgumentValues(argument, item, isInArgument));
  if (value instanceof Object)
    return Object.entries(value).flatMap(([key, item]) =>
      collectArgumentValues(argument, item, key === argument),
    );
  if (typeof value !== 'string' && typeof value !== 'number') return [];
  const text = String(value);
  return [
    ...(isInArgument ? [text.trim()] : []),
    ...collectArgumentValues(argument, parseJsonList(text), isInArgument),
  ];
}

const isMethod = (name: string): name is keyof typeof REMOTE_PERMISSIONS =>
  Object.hasOwn(REMOTE_PERMISSIONS, name);

/** Returns a handler that answers a server's questions from this machine's checkout, within what the call permits. */
export function createQuestionHandler(
  address: DeskAddress,
  { operation, input, location }: { operation: string; input: unknown; location: PathBase },
  upload: PutBlob,
): (question: CheckoutQuestion) => Promise<CheckoutAnswer> {
  const checkout = new TeamCheckout(address.root, upload);
  const valuesByArgument = new Map<string, string[]>();
  const call: OriginatingCall = {
    operation,
    root: address.root,
    location,
    getArgumentValues: (name) =>
      valuesByArgument.get(name) ??
      valuesByArgument.set(name, collectArgumentValues(name, input)).get(name) ??
      [],
    isOwnLegacyTake: (take) => isOwnLegacyTake(address, take),
  };
  return async ({ method, args }) => {
    try {
      const values = args.map(({ value }) => value);
      if (isMethod(method) && (await Reflect.apply(REMOTE_PERMISSIONS[method], undefined, [call, ...values])))
        return { value: await Reflect.apply(checkout[method], checkout, values) };
      throw new DeskError(
        'forbidden',
        `This machine did not answer the team server's question (${truncateToLine(method, 40)}): it is about work that began elsewhere, or files that the call did not name.`,
      );
    } catch (error) {
      return {
        error: {
          code: error instanceof DeskError ? error.code : 'internal',
          message: getErrorMessage(error),
        },
      };
    }
  };
}
