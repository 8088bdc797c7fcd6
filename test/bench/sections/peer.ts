import { openSeededDesk } from '../desks.ts';
import { sampleCases, warmUpCases, WARMED_LABEL } from '../measurement.ts';
import { createEntity, startMemoryServer } from '../peers.ts';
import { createTimeRow } from '../report.mjs';
import { generateBrief, generateQuery } from '../text.ts';

export const title = 'Against server-memory, through the stdio bridge';

export default async function () {
  const rows = [];
  for (const [size, sendTarget, searchTarget] of [
    [1000, 2, 2],
    [10_000, 25, 12],
  ]) {
    const agent = await (await openSeededDesk(size)).agent('planner');
    const memory = await startMemoryServer(size);
    const search = (index) => agent('search', { query: generateQuery(index) });
    let [sent, created] = [size, size];
    const send = () => agent('handoff_send', { to: ['coder'], ...generateBrief(sent++) });
    const compareServers = async (label) => {
      const searches = await sampleCases({
        ours: search,
        theirs: (index) => memory('search_nodes', { query: generateQuery(index) }),
      });
      const writes = await sampleCases({
        ours: send,
        theirs: () => memory('create_entities', { entities: [createEntity(created++)] }),
      });
      rows.push(
        createTimeRow(`\`handoff_send\` ${label}`, writes.ours, {
          against: ['its create', writes.theirs],
          faster: sendTarget,
        }),
        createTimeRow(`\`search\` ${label}`, searches.ours, {
          against: ['its search', searches.theirs],
          faster: searchTarget,
        }),
      );
    };
    await compareServers(`at ${size.toLocaleString('en')}`);
    if (size < 10_000) continue;
    await warmUpCases([send, search]);
    await compareServers(WARMED_LABEL);
  }
  return rows;
}
