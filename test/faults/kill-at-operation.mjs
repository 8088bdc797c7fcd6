// Preloaded into a host: kills it just before its KILL_AT-th change to a file of the desk.

import fs from 'node:fs';

let remaining = Number(process.env.KILL_AT);

for (const name of ['mkdir', 'writeFile', 'link', 'copyFile', 'rename', 'rm']) {
  for (const [owner, key] of [
    [fs, `${name}Sync`],
    [fs.promises, name],
  ]) {
    const original = owner[key];
    owner[key] = (path, ...rest) => {
      if (String(path).startsWith(process.cwd()) && --remaining === 0) process.kill(process.pid, 'SIGKILL');
      return original(path, ...rest);
    };
  }
}
