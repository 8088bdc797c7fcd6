import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { connectServer, createSectionDirectory } from './desks.ts';
import { generateBrief } from './text.ts';

const resolvePath = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** The path of the empty server, bundled and minified as the product is. */
export async function bundleEmptyServer() {
  const outfile = join(createSectionDirectory(), 'empty.mjs');
  const entryPoints = [resolvePath('empty-server.mjs')];
  await build({ entryPoints, outfile, bundle: true, minify: true, platform: 'node', format: 'esm' });
  return outfile;
}

export const createEntity = (index) => ({
  name: `H-${index + 1}`,
  entityType: 'handoff',
  observations: Object.values(generateBrief(index)),
});

/** The MCP project's own memory server, holding the same texts as a desk of this size. */
export async function startMemoryServer(count) {
  const server = resolvePath('../../node_modules/@modelcontextprotocol/server-memory/dist/index.js');
  const memory = await connectServer([server], {
    env: { MEMORY_FILE_PATH: join(createSectionDirectory(), 'memory.jsonl') },
  });
  await memory('create_entities', {
    entities: Array.from({ length: count }, (_, index) => createEntity(index)),
  });
  return memory;
}
