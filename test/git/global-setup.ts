import { delimiter, join } from 'node:path';
import { createCondaEnvironment, installIntoCache } from '../../scripts/conda.mjs';

const VERSION = '2.56';

/** Puts conda-forge's git first on PATH. Without conda, the git on PATH must support reftable, or the tests fail. */
export default function setUp() {
  const directory = installIntoCache(`git-${VERSION}`, (conda, prefix) =>
    createCondaEnvironment(conda, prefix, `git=${VERSION}`),
  );
  if (directory) process.env['PATH'] = `${join(directory, 'bin')}${delimiter}${process.env['PATH']}`;
}
