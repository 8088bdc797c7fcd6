import { build } from 'esbuild';

/**
 * Every agent's bridge is asked for the tool list as it starts. Working it out takes the whole core, so the build
 * does that once, and the program gets the result in place of src/mcp/tools.ts.
 */
export function createToolListPlugin(nodeOptions) {
  let contents;
  async function generateModule(path) {
    const banner = {
      js: `import{createRequire as $require}from'node:module';const require=$require(${JSON.stringify(path)});`,
    };
    const { outputFiles } = await build({
      ...nodeOptions,
      entryPoints: [path],
      format: 'esm',
      banner,
      write: false,
    });
    const source = Buffer.from(outputFiles[0].contents).toString('base64');
    const { listTools } = await import(`data:text/javascript;base64,${source}`);
    return `export const listTools = () => JSON.parse(${JSON.stringify(JSON.stringify(listTools()))});`;
  }
  return {
    name: 'tool-list',
    setup({ onLoad }) {
      onLoad({ filter: /src.mcp.tools\.ts$/ }, async ({ path }) => ({
        contents: await (contents ??= generateModule(path)),
      }));
      // The SDK's default validator is a 150 KB schema compiler for elicitation, which this server never uses.
      onLoad({ filter: /modelcontextprotocol.server.dist.shimsNode\.mjs$/ }, () => ({
        contents:
          "export { default as process } from 'node:process'; export class DefaultJsonSchemaValidator {}",
      }));
      // `import { z }` keeps all of zod, of which the messages in forty other languages are half.
      onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
        contents: "export { default as en } from './en.js';",
      }));
    },
  };
}
