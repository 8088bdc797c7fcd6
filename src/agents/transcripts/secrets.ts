import { maskCredentials } from '../../common/credentials.ts';
import { isSecretPath } from '../../workspace/secrets.ts';

/** A conversation can quote anything that its agent saw, such as a whole environment. */
export function maskSecrets(text: string): string {
  return maskCredentials(text, { includeLikely: true });
}

/** Whether a call names a file whose content may never enter the desk. */
export function mentionsSecretFile(call: string): boolean {
  const words = call.replaceAll('\\', '/').split(/[\s"'`;|&<>()=,:*]+/);
  // `process.env` and `item.key` in a script are no files, but a false alarm costs only that call's output.
  return words.some((word) => word.length < 1000 && word !== 'process.env' && isSecretPath(word));
}
