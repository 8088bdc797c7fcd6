import * as z from 'zod/mini';
import type { Command } from '../machine.ts';
import type { ConfigFile } from '../product.ts';
import { addJsonEntries, findJsonServer, listUserOwnedJsonPaths, removeJsonEntries } from './json.ts';
import { addMarkdownSection, removeMarkdownSection } from './markdown.ts';
import { isDeskCommand } from './text.ts';
import { addTomlTable, removeTomlTable, findTomlServer } from './toml.ts';

const BOM = '\uFEFF';
const commandSchema = z.object({ command: z.string(), args: z.prefault(z.array(z.string()), []) });

const stripBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

function editPreservingBom(text: string, edit: (body: string) => string): string {
  return (text.startsWith(BOM) ? BOM : '') + edit(stripBom(text));
}

export function addDeskEntries(file: ConfigFile, text: string): string {
  return editPreservingBom(text, (body) => {
    if (file.format === 'json') return addJsonEntries(body, file.entries);
    return file.format === 'toml'
      ? addTomlTable(body, file.table, file.value)
      : addMarkdownSection(body, file.section);
  });
}

/** `userOwnedPaths` is the result of `listUserOwnedPaths` before the desk was added. */
export function removeDeskEntries(file: ConfigFile, text: string, userOwnedPaths: string[] = []): string {
  return editPreservingBom(text, (body) => {
    if (file.format === 'json') return removeJsonEntries(body, file.entries, userOwnedPaths);
    return file.format === 'toml' ? removeTomlTable(body, file.table) : removeMarkdownSection(body);
  });
}

export function listUserOwnedPaths(file: ConfigFile, text: string): string[] {
  return file.format === 'json' ? listUserOwnedJsonPaths(stripBom(text), file.entries) : [];
}

/** The command with which this file starts the desk's bridge, if it has one. */
export function findConfiguredServer(file: ConfigFile, text: string): Command | undefined {
  if (file.format === 'markdown') return undefined;
  const body = stripBom(text);
  const server =
    file.format === 'json' ? findJsonServer(body, file.entries) : findTomlServer(body, file.table);
  return server !== undefined && isDeskCommand(server) ? commandSchema.safeParse(server).data : undefined;
}
