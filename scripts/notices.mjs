import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

function formatNotice(directory) {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[sc]e|notice)/i.test(file))
    .map((file) => readFileSync(join(directory, file), 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

/** The licence of every package that has code in the bundles, according to esbuild's `metafiles`. */
export function formatNotices(metafiles) {
  const bundled = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0));
  const directories = new Set(
    bundled.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
  );
  const notices = [...directories].map(formatNotice).sort((a, b) => a.localeCompare(b));
  return `${['Handoff Desk contains code from these packages.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
