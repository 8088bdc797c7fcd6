import { formatList, truncateToLine } from '../common/text.ts';

/** Logged when credentials are masked. Its detail says which kinds, and where. */
export const MASKED_EVENT = 'desk.masked';

/** Where `files` add credentials, as `PATH:LINE`. Undefined if they add none. */
export function formatAddedCredentials(
  files: { path: string; addedCredentialLines?: number[] }[],
): string | undefined {
  const locations = files.flatMap(({ path, addedCredentialLines = [] }) =>
    addedCredentialLines.map((line) => `${truncateToLine(path, 200)}:${line}`),
  );
  return locations.length > 0 ? formatList(locations, 8) : undefined;
}
