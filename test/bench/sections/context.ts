import { readdirSync, readFileSync } from 'node:fs';
import { countTokens } from 'gpt-tokenizer';
import { createBrief } from '../../support/desk.ts';
import { createEmptyDesk } from '../desks.ts';
import { createCountRow } from '../report.mjs';
import { generateProse } from '../text.ts';

export const title = 'Ten workers that each leave 40,000 tokens of material';

const BIRDS = [
  'avocet',
  'bittern',
  'curlew',
  'dunlin',
  'egret',
  'fulmar',
  'godwit',
  'hoopoe',
  'ibis',
  'jacana',
];

/** This repository's own source, from a different file on for each worker, with one fact in the middle. */
function createMaterial(worker, fact) {
  const source = new URL('../../../src/', import.meta.url);
  const files = readdirSync(source, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .sort();
  const texts = [];
  for (let tokens = 0; tokens < 40_000; tokens += countTokens(texts.at(-1)))
    texts.push(readFileSync(new URL(files[(worker * 37 + texts.length) % files.length], source), 'utf8'));
  return texts.toSpliced(texts.length >> 1, 0, `// ${fact}\n`).join('');
}

export default async function () {
  const desk = createEmptyDesk();
  const lead = await desk.agent('lead');
  const facts = BIRDS.map((bird, index) => `The ${bird} service listens on port ${7100 + index}.`);
  await lead('handoff_send', createBrief(BIRDS.map((_, index) => `worker-${index}`)));
  const tokens = { material: 0, summaries: 0, read: 0, lookups: 0 };
  for (const [index, fact] of facts.entries()) {
    const [id, worker, file] = [`H-${index + 1}`, desk.lane(`worker-${index}`), `notes/${index}.txt`];
    const [material, summary] = [createMaterial(index, fact), generateProse(800, index).trim()];
    await desk.person.call('accept', { id });
    await worker('handoff_take', { id });
    desk.write({ [file]: material });
    await worker('handoff_return', { id, status: 'done', summary, artifacts: [file] });
    tokens.material += countTokens(material);
    tokens.summaries += countTokens(summary);
  }
  for (let news; !(news = await lead('wait', { seconds: 0 })).startsWith('No news');)
    tokens.read += countTokens(news);

  let foundCount = 0;
  for (const [index, bird] of BIRDS.entries()) {
    const hits = await lead('search', { query: `${bird} service port` });
    const [, id, line] = /^(A-\d+) .*?, line (\d+)/m.exec(hits);
    const text = await lead('get', { id, lines: line });
    foundCount += Number(text.includes(facts[index]));
    tokens.lookups += countTokens(hits + text);
  }
  return [
    createCountRow('The material', tokens.material, 'tokens'),
    createCountRow('The ten summaries', tokens.summaries, 'tokens'),
    createCountRow('What the lead reads besides, for each', (tokens.read - tokens.summaries) / 10, 'tokens', {
      atMost: 100,
    }),
    createCountRow('Planted facts found with one `search` and one `get`', foundCount, 'facts', {
      atLeast: 10,
    }),
    createCountRow('That `search` and `get`, for each', tokens.lookups / 10, 'tokens'),
  ];
}
