// Real prose that the product has nothing to do with: the comments in the type declarations of Node and VS Code.

import { readdirSync, readFileSync } from 'node:fs';
import { createSeededRandom } from '../support/random.mjs';

const words = ['node', 'vscode'].flatMap((name) => {
  const directory = new URL(`../../node_modules/@types/${name}/`, import.meta.url);
  return readdirSync(directory)
    .filter((file) => file.endsWith('.d.ts'))
    .sort()
    .flatMap(
      (file) =>
        readFileSync(new URL(file, directory), 'utf8').match(/(?<=^\s*\* )[A-Za-z][^;={}\n]{50,}$/gm) ?? [],
    )
    .flatMap((line) => line.split(/\s+/));
});

const createRandom = (index) => createSeededRandom(Math.imul(index + 1, 0x9e37_79b1) ^ (index >>> 3));

function pickPhrase(random, length) {
  const start = Math.floor(random() * (words.length - length));
  return words.slice(start, start + length).join(' ');
}

/** About 175 characters, the same for the same index. */
export function generateBrief(index) {
  const random = createRandom(index);
  const [objective, output, sources, boundaries] = [13, 5, 5, 5].map((length) => pickPhrase(random, length));
  return { objective, output, sources, boundaries };
}

/** One word, or two in a row, from a brief: as common or as rare as words are in the text. */
export function generateQuery(index) {
  const text = Object.values(generateBrief(index)).join('\n');
  const matches = (index % 2 ? text.match(/\b\w{4,} \w{4,}\b/g) : undefined) ?? text.match(/\w{4,}/g);
  return matches[index % matches.length];
}

/** Lines of prose, of about this many characters in all. */
export function generateProse(characters, seed = 0) {
  const random = createRandom(seed);
  const lines = [];
  for (let length = 0; length < characters; length += lines.at(-1).length)
    lines.push(`${pickPhrase(random, 12)}\n`);
  return lines.join('');
}
