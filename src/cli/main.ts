#!/usr/bin/env node
// This, the hooks and the bridge are built as CommonJS. A hook runs at every step of every agent, and merely starting Node's
// module loader would take a third of the time that it may add.
import type * as Hooks from '../agents/hooks/run.ts';
import type * as Bridge from '../mcp/bridge.ts';
import type * as Commands from './dispatch.ts';

/** Set by the build: the paths of the other bundles, which are named by their content. */
declare const BUNDLES: { hooks: string; bridge: string; commands: string };

const args = process.argv.slice(2);
if (args[0] === 'hook' && !args.includes('--help')) {
  const hooks: typeof Hooks = require(BUNDLES.hooks);
  void hooks.runHook(__filename, args.slice(1));
} else if (args[0] === 'mcp' && (args.length === 1 || (args.length === 3 && args[1] === '--lane'))) {
  const bridge: typeof Bridge = require(BUNDLES.bridge);
  void bridge.runBridge(__filename, args[2]);
} else {
  void import(BUNDLES.commands).then((commands: typeof Commands) =>
    commands.dispatchCommand(__filename, args),
  );
}
