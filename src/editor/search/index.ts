import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { requireAnswer, type Choice, sanitizeChoice } from '../shell/prompts.ts';
import { openItem } from '../shell/targets.ts';

const MAX_HITS = 40;
const ICONS: Record<string, string> = { H: 'mail', R: 'note', F: 'bug', A: 'file', T: 'target' };

type Hit = Choice<Target | undefined>;

// The label is only the id, because the editor would re-rank labels by their likeness to the query.
function createHit(target: Target, description: string, detail?: string): Hit {
  const iconPath = new vscode.ThemeIcon(ICONS[target.id.charAt(0)] ?? 'circle');
  return { label: target.id, description, detail, iconPath, value: target };
}

/** A row that cannot be chosen. Its text is a description, which the editor does not rank. */
function createHint(text: string, deskName: string | false): Hit {
  return { label: '…', description: joinLabels(text, deskName), value: undefined };
}

async function searchDesk(desk: Desk, query: string, deskName: string | false): Promise<Hit[]> {
  if (query === '') {
    const { items, cursor } = await desk.client.list('handoffs', { limit: 10 });
    const latest = items.map(({ id, status, from, to, objective }) =>
      createHit({ desk, id }, joinLabels(`${status} ${from} → ${to}`, deskName), objective),
    );
    return cursor ? [...latest, createHint('These are the latest. Type to search all.', deskName)] : latest;
  }
  const { items, cursor } = await desk.client.call('search', { query, limit: MAX_HITS });
  const hits = items.map(({ id, title, line, snippet }) =>
    createHit(
      { desk, id, line: line ?? undefined },
      joinLabels(title, (line ?? 0) > 1 && `line ${line}`, deskName),
      snippet,
    ),
  );
  if (cursor)
    hits.push(createHint(`These are the best ${items.length}. Add words to find others.`, deskName));
  const [, letter, number] = /^([hrfat])-?(\d+)$/i.exec(query) ?? [];
  return letter
    ? [
        createHit({ desk, id: `${letter.toUpperCase()}-${number}` }, joinLabels('open by id', deskName)),
        ...hits,
      ]
    : hits;
}

async function searchAllDesks({ desks }: Shell, query: string): Promise<Hit[]> {
  const perDesk = desks.inUse.map((desk) =>
    searchDesk(desk, query, desk.qualifier ?? false).catch((error): Hit[] => [
      { label: getErrorMessage(error), value: undefined },
    ]),
  );
  const hits = (await Promise.all(perDesk)).flat();
  return hits.length > 0 ? hits : [{ label: query ? 'No matches' : 'The desk is empty', value: undefined }];
}

function pickHit(shell: Shell): Promise<Target | undefined> {
  const picker = vscode.window.createQuickPick<Hit>();
  picker.title = 'Search Desk';
  picker.placeholder =
    'Words, identifiers or paths in briefs, returns, records, findings and artifacts, or an id';
  async function updateItems(input: string): Promise<void> {
    picker.busy = true;
    const hits = await searchAllDesks(shell, input.trim());
    if (input !== picker.value) return;
    picker.items = hits.map((item) => sanitizeChoice({ ...item, alwaysShow: true }));
    picker.busy = false;
  }
  return new Promise<Target | undefined>((resolve) => {
    picker.onDidChangeValue(updateItems);
    picker.onDidAccept(() => picker.selectedItems[0]?.value && resolve(picker.selectedItems[0].value));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    void updateItems('');
  }).finally(() => {
    picker.dispose();
  });
}

export const registerSearch: Feature = (shell) => ({
  search: async () => openItem(shell, requireAnswer(await pickHit(shell))),
});
