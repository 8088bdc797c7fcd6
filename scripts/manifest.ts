// Generates package.json's commands, menus and keybindings. Run as a script, it writes them there.
import { readFileSync, writeFileSync } from 'node:fs';
import type { MenuTag } from '../src/editor/shell/menu-tags.ts';
import { type CommandDefinition, COMMANDS } from './commands.ts';

type MenuEntry = [menu: string, item: { when: string; group?: string; alt?: string }];

const toCommandId = (name: string) => `handoffDesk.${name}`;
const formatTagPattern = (tags: MenuTag | MenuTag[]) => `/(^| )(${[tags].flat().join('|')})( |$)/`;

function listRowEntries({ row }: CommandDefinition): MenuEntry[] {
  if (!row) return [];
  const { tag, group, inline, inlineTag = tag, alt, thread } = row;
  const formatWhen = (tags: MenuTag | MenuTag[]) =>
    `view =~ /^handoffDesk\\./ && viewItem =~ ${formatTagPattern(tags)}`;
  const entries: MenuEntry[] = [['view/item/context', { when: formatWhen(tag), group }]];
  if (inline !== undefined) {
    const button = { when: formatWhen(inlineTag), group: `inline@${inline}`, alt: alt && toCommandId(alt) };
    entries.push(['view/item/context', button]);
  }
  if (thread !== undefined) {
    const when = `commentController == handoffDesk.findings && commentThread =~ ${formatTagPattern(tag)}`;
    entries.push(['comments/commentThread/title', { when, group: `inline@${thread}` }]);
  }
  return entries;
}

function listMenuEntries(definition: CommandDefinition): MenuEntry[] {
  const { palette, views = {}, viewWhen, menus = {} } = definition;
  const entries = listRowEntries(definition);
  for (const [view, group] of Object.entries(views)) {
    const when = [`view == handoffDesk.${view}`, viewWhen].filter(Boolean).join(' && ');
    entries.push(['view/title', { when, group }]);
  }
  for (const [menu, [group, when]] of Object.entries(menus)) entries.push([menu, { when, group }]);
  if (palette !== undefined) entries.push(['commandPalette', { when: String(palette) }]);
  return entries;
}

export function generateContributions() {
  const definitions = Object.entries(COMMANDS).map(([name, definition]) => ({
    command: toCommandId(name),
    ...definition,
  }));
  const menus: Record<string, object[]> = {};
  for (const definition of definitions)
    for (const [menu, item] of listMenuEntries(definition))
      (menus[menu] ??= []).push({ command: definition.command, ...item });
  return {
    commands: definitions.map(({ command, title, icon }) => ({
      command,
      title,
      category: 'Handoff Desk',
      icon: icon && `$(${icon})`,
    })),
    menus,
    keybindings: definitions.flatMap(({ command, keys }) => (keys ? [{ command, ...keys }] : [])),
  };
}

if (import.meta.main) {
  const path = new URL('../package.json', import.meta.url);
  const manifest = JSON.parse(readFileSync(path, 'utf8'));
  Object.assign(manifest.contributes, generateContributions());
  writeFileSync(path, `${JSON.stringify(manifest, null, 2)}\n`);
}
