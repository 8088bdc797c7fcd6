import { readFileSync } from 'node:fs';

/** The first code block of a language in a page of the docs. */
export function readDocsExample(page, language) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8');
  return new RegExp(`^\`\`\`${language}\\r?\\n([^]*?)^\`\`\``, 'm').exec(text)[1];
}
