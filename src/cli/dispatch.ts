/** Agents and clients start the first two all the time, so they load nothing that the other commands need. */
export async function dispatchCommand(program: string, [command, ...rest]: string[]): Promise<void> {
  if (command === 'host' && rest[0]) {
    await (await import('../host/detached.ts')).runDetachedHost(rest[0], rest[1] === '--take-over');
  } else if (command === 'relay-host' && rest[0]) {
    await (await import('../client/launch.ts')).relayHost(program, rest);
  } else {
    await (await import('./run.ts')).runCommandLine(program);
  }
}
