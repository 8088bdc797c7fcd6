import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { generateContributions } from '../../scripts/manifest.ts';

test('package.json has the commands, menus and keys of scripts/commands.ts; else run `npm run manifest`', () => {
  const { commands, menus, keybindings } = manifest.contributes;
  expect({ commands, menus, keybindings }).toEqual(generateContributions());
});
