import { posix } from 'node:path';
import * as vscode from 'vscode';
import { DeskError } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { pickHandoff } from '../handoffs/picker.ts';
import type { Target } from '../shell/desk.ts';
import type { Feature } from '../shell/feature.ts';
import { askChoice } from '../shell/prompts.ts';
import { sanitizeLine } from '../shell/text.ts';
import { loadChangeTexts, createChangeUri, registerChangeDocuments, type ChangeTexts } from './documents.ts';

const MAX_FILES_PER_DIFF = 500;

type DiffUris = [before: vscode.Uri | undefined, after: vscode.Uri | undefined];

function getDiffUris(target: Target, { path, from, status }: ChangeTexts['files'][number]): DiffUris {
  return [
    status === 'added' ? undefined : createChangeUri(target, 'before', path, from),
    status === 'deleted' ? undefined : createChangeUri(target, 'after', path),
  ];
}

/** The editor loads both sides of every file of a diff at once, so a huge one is opened a part at a time. */
async function pickDiffPart(title: string, pairs: DiffUris[]): Promise<[title: string, pairs: DiffUris[]]> {
  if (pairs.length <= MAX_FILES_PER_DIFF) return [title, pairs];
  const choices = Array.from({ length: Math.ceil(pairs.length / MAX_FILES_PER_DIFF) }, (_, index) => {
    const start = index * MAX_FILES_PER_DIFF;
    const part = pairs.slice(start, start + MAX_FILES_PER_DIFF);
    const boundaryPaths = [part[0], part.at(-1)].map((sides) => (sides?.[1] ?? sides?.[0])?.path.slice(1));
    const value: [string, DiffUris[]] = [`${title}, part ${index + 1}`, part];
    return {
      label: `Files ${start + 1} to ${start + part.length}`,
      description: boundaryPaths.join(' … '),
      value,
    };
  });
  return askChoice(title, choices);
}

async function showMultiDiff(title: string, pairs: DiffUris[]): Promise<void> {
  if (pairs.length === 0) throw new DeskError('not_found', `${title}: no file differs.`);
  const [name, shown] = await pickDiffPart(title, pairs);
  const resources = shown.map(([before, after]) => [after ?? before, before, after]);
  await vscode.commands.executeCommand('vscode.changes', name, resources);
}

async function openChanges(target: Target): Promise<void> {
  const { files, origin, handoff, author } = await loadChangeTexts(target);
  const pairs = files.map((file) => getDiffUris(target, file));
  await showMultiDiff(`${origin ?? handoff} changes by ${author}`, pairs);
}

/** What a return changed that the one before it had not, which is how the person's comments were answered. */
export async function openLatestRound(target: Target, earlierId: string): Promise<void> {
  const earlier = { ...target, id: earlierId };
  const [current, previous] = await Promise.all([loadChangeTexts(target), loadChangeTexts(earlier)]);
  const remainingFiles = new Map(previous.files.map((file) => [file.path, file]));
  const changed = current.files.flatMap((file): DiffUris[] => {
    const previousFile = remainingFiles.get(file.path);
    remainingFiles.delete(file.path);
    if (!previousFile) return [getDiffUris(target, file)];
    return previousFile.after === file.after
      ? []
      : [[getDiffUris(earlier, previousFile)[1], getDiffUris(target, file)[1]]];
  });
  const reverted = [...remainingFiles.values()].map((file): DiffUris => {
    const [before, after] = getDiffUris(earlier, file);
    return [after, before];
  });
  await showMultiDiff(`${current.handoff} since its previous return`, [...changed, ...reverted]);
}

export async function openChangedFile(target: Target, path: string, side?: string): Promise<void> {
  const { files, origin, handoff } = await loadChangeTexts(target);
  const from = files.find((file) => file.path === path)?.from;
  const line = side === 'before' ? undefined : target.line;
  await vscode.commands.executeCommand(
    'vscode.diff',
    createChangeUri(target, 'before', path, from),
    createChangeUri(target, 'after', path),
    sanitizeLine(`${posix.basename(path)} (${origin ?? handoff})`),
    { selection: line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined },
  );
}

/** The diffs that the desk has captured. */
export const registerChanges: Feature = (shell) => {
  registerChangeDocuments(shell);
  shell.openers.set('D', openChanges);
  return {
    async openChanges(clicked?: Target) {
      const { desk, id } = clicked ?? (await pickHandoff(shell, 'Open Changes'));
      const items = await listAllItems(desk.client, 'changes', { subject: id });
      const latest = items.find(({ counts }) => counts.files > 0);
      if (!latest) throw new DeskError('not_found', `${id} has no changed files.`);
      await openChanges({ desk, id: latest.id });
    },
  };
};
