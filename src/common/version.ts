// oxlint-disable-next-line no-restricted-imports -- the manifest is the one place that states the version.
import manifest from '../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

export function isNewerVersion(candidate: string, reference: string): boolean {
  // The first comparison in a process loads Unicode's tables, which is too slow for a short-lived one.
  return candidate !== reference && candidate.localeCompare(reference, 'en', { numeric: true }) > 0;
}
