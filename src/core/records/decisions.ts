import { DeskError } from '../../protocol/errors.ts';
import { formatId, toRowId } from '../../protocol/ids.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { logEvent } from '../events/log.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import { args, id, text } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import { hasSameText, listCompetingDecisions, reconcileDecisions } from './conflicts.ts';
import { formatRecordNews, notifyReaders } from './notifications.ts';
import { requireRecord, formatRecordLine, toRecordRow } from './repository.ts';
import { prepareRecordBody, saveRecord, setRecordStatus } from './versions.ts';

export const settleOperation = defineOperation({
  name: 'decision_settle',
  description: 'Settle conflicting decisions: for the one that is named or, with `text`, in your own words.',
  access: 'person',
  effect: 'write',
  undoable: true,
  input: args({
    id: id('R'),
    text: text.optional(),
    task: id('T').describe("For a decision of no task: leave other tasks' decisions as they are").optional(),
  }),
  async handle(input, desk) {
    const chosen = await desk.readUnsynced((db) => requireRecord(db, input.id));
    const { key } = chosen;
    const task = chosen.task ?? (input.task === undefined ? null : toRowId(input.task));
    const body = await prepareRecordBody(desk, input.text ?? (await desk.texts.readFullText(chosen)));
    return (call) => {
      if (key === null || requireRecord(call.db, input.id).status !== 'conflicting') {
        throw new DeskError(
          'conflict',
          `${input.id} is not in conflict any more. Look at the decisions again.`,
        );
      }
      const competitors = listCompetingDecisions(call.db, chosen).filter(
        (other) => task === null || other.task === null || other.task === task,
      );
      const ruling = saveRecord(call, { ...chosen, lane: PERSON, status: 'current' }, body);
      const subject = formatId('R', ruling.id);
      const news = {
        subject,
        headline: `${subject}: the person settled ${key}`,
        text: formatRecordNews(ruling),
      };
      for (const competitor of competitors) {
        setRecordStatus(call, competitor, hasSameText(ruling, competitor) ? 'superseded' : 'overruled');
        deleteNews(call.db, formatId('R', competitor.id), ['conflict']);
      }
      const authors = [...new Set(competitors.map(({ lane }) => lane))];
      for (const lane of authors) enqueueNews(call, lane, { ...news, kind: 'answer' });
      // A decision of no task that is overruled had readers outside the ruling's task.
      const isDeskWide = competitors.some((competitor) => competitor.task === null);
      notifyReaders(call, { ...ruling, task: isDeskWide ? null : ruling.task }, news, authors);
      reconcileDecisions(call, key);
      logEvent(call, 'record.settled', subject, key);
      return { data: toRecordRow(ruling), text: formatRecordLine(toRecordRow(ruling)) };
    };
  },
});
