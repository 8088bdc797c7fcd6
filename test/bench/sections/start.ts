import { program } from '../../support/desk.ts';
import { connectServer, openSeededDesk } from '../desks.ts';
import { FEW_SAMPLES, measureMs, sampleCases } from '../measurement.ts';
import { bundleEmptyServer } from '../peers.ts';
import { createTimeRow } from '../report.mjs';

export const title = 'Starting a process';

export default async function () {
  const desk = await openSeededDesk(10_000);
  const createStartupCase = (args) => async () => {
    let client;
    const ms = await measureMs(async () => {
      ({ client } = await connectServer(args, { cwd: desk.root }));
      await client.listTools();
    });
    await client.close();
    return { ms };
  };
  const { bridge, empty } = await sampleCases(
    { bridge: createStartupCase([program, 'mcp']), empty: createStartupCase([await bundleEmptyServer()]) },
    FEW_SAMPLES,
  );
  return [
    createTimeRow('Bridge, to the tool list', bridge, {
      against: ['an empty SDK server', empty],
      atMost: 1.3,
    }),
  ];
}
