import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Option } from 'commander';
import { DeskError } from '../protocol/errors.ts';
import type * as Team from '../team/main.ts';
import type { CliContext } from './context.ts';

export function createDatabaseOption(): Option {
  return new Option('--database <url>', "the team's PostgreSQL database").env('HANDOFF_DESK_DATABASE');
}

export async function loadTeamBundle({ program }: CliContext): Promise<typeof Team> {
  const bundle = new URL('team/main.js', pathToFileURL(program));
  if (existsSync(bundle)) return import(bundle.href);
  throw new DeskError(
    'unavailable',
    'The team server is not part of the editor extension. Run it from the handoff-desk npm package.',
  );
}
