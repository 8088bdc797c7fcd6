import { getNodeValue, type Node } from 'jsonc-parser';
import { DeskError } from '../../protocol/errors.ts';
import type { HookGroup, JsonEntry } from '../product.ts';
import { editHookGroups, findRemovableHook } from './hook-groups.ts';
import {
  appendJsonMember,
  hasJsonValue,
  findJsonNode,
  parseJsonTree,
  removeJsonNode,
  replaceJsonNode,
} from './json-text.ts';
import { isDeskHook, createNameTakenError, isDeskCommand } from './text.ts';

function isDeskItem(item: Node, values: unknown[]): boolean {
  const value: unknown = getNodeValue(item);
  return typeof value === 'string' ? values.includes(value) : isDeskHook(value);
}

function createTypeError(path: string[], type: string): DeskError {
  return new DeskError('invalid', `${path.join('.')} should be ${type}. Mend it`);
}

function setValue(text: string, path: string[], value: unknown): string {
  const node = findJsonNode(text, path);
  if (node) return hasJsonValue(node, value) ? text : replaceJsonNode(text, node, value);
  const parentPath = path.slice(0, -1);
  const key = path.at(-1) ?? '';
  const parent = findJsonNode(text, parentPath);
  if (!parent) return setValue(text, parentPath, { [key]: value });
  if (parent.type !== 'object') throw createTypeError(parentPath, 'an object');
  return appendJsonMember(text, parent, value, key);
}

function addItems(text: string, path: string[], values: unknown[]): string {
  const list = findJsonNode(text, path);
  if (!list) return setValue(text, path, values);
  if (list.type !== 'array') throw createTypeError(path, 'a list');
  const items = list.children ?? [];
  const stale = items.find(
    (item) => isDeskItem(item, values) && !values.some((value) => hasJsonValue(item, value)),
  );
  const missing = values.find((value) => !items.some((item) => hasJsonValue(item, value)));
  if (stale)
    return addItems(
      missing ? replaceJsonNode(text, stale, missing) : removeJsonNode(text, stale),
      path,
      values,
    );
  return missing ? addItems(appendJsonMember(text, list, missing), path, values) : text;
}

function addHooks(text: string, path: string[], group: HookGroup): string {
  const groups = findJsonNode(text, path);
  if (!groups) return setValue(text, path, [group]);
  if (groups.type !== 'array') throw createTypeError(path, 'a list');
  const edited = editHookGroups(text, groups, group);
  return edited === text ? text : addHooks(edited, path, group);
}

/** Sets each leaf of `value`, so that keys which the user added beside them stay. */
function mergeValue(text: string, path: string[], value: unknown): string {
  return value instanceof Object && !Array.isArray(value)
    ? Object.entries(value).reduce((next, [key, inner]) => mergeValue(next, [...path, key], inner), text)
    : setValue(text, path, value);
}

function addEntry(text: string, entry: JsonEntry): string {
  if (entry.kind === 'items') return addItems(text, entry.path, entry.value);
  if (entry.kind === 'hooks') return addHooks(text, entry.path, entry.value);
  const node = findJsonNode(text, entry.path);
  if (!node) return setValue(text, entry.path, entry.value);
  if (entry.kind === 'default') return text;
  if (!isDeskCommand(getNodeValue(node))) throw createNameTakenError(entry.path);
  return mergeValue(text, entry.path, entry.value);
}

export function addJsonEntries(text: string, entries: JsonEntry[]): string {
  return entries.reduce(addEntry, text.trim() === '' ? '{}\n' : text);
}

const listAncestorPaths = (path: string[]): string[][] =>
  path.map((_, index) => path.slice(0, path.length - index));

/** What the user had before Connect, and Disconnect must therefore leave: containers, and rules of their own. */
export function listUserOwnedJsonPaths(text: string, entries: JsonEntry[]): string[] {
  if (text.trim() === '') return [];
  const owned = entries.flatMap(({ kind, path, value }) => [
    ...listAncestorPaths(path).filter((ancestor) => findJsonNode(text, ancestor)),
    ...(kind === 'items' ? value : [])
      .filter(
        (item) =>
          typeof item === 'string' &&
          findJsonNode(text, path)?.children?.some((node) => hasJsonValue(node, item)),
      )
      .map((item) => [...path, item]),
  ]);
  return [...new Set(owned.map((path) => path.join('/')))];
}

function removeEntry(text: string, entry: JsonEntry, userOwnedPaths: string[]): string {
  const isUserOwned = (...path: unknown[]): boolean => userOwnedPaths.includes(path.join('/'));
  const node = findJsonNode(text, entry.path);
  if (!node) return text;
  let target: Node | undefined;
  if (entry.kind === 'items') {
    const isAdded = (item: Node): boolean =>
      isDeskItem(item, entry.value) && !isUserOwned(...entry.path, item.value);
    target = node.type === 'array' ? node.children?.find(isAdded) : undefined;
  } else if (entry.kind === 'hooks') {
    target = node.type === 'array' ? findRemovableHook(node) : undefined;
  } else if (entry.kind === 'server') {
    target = isDeskCommand(getNodeValue(node)) ? node : undefined;
  } else if (parseJsonTree(text).children?.length === 1 && !isUserOwned(...entry.path)) {
    target = node;
  }
  if (!target) return text;

  const pruned = listAncestorPaths(entry.path).reduce(
    (next, path) => {
      const container = findJsonNode(next, path);
      const isEmpty = container?.length === 2 && container.children !== undefined;
      return isEmpty && !isUserOwned(...path) ? removeJsonNode(next, container) : next;
    },
    removeJsonNode(text, target),
  );
  return removeEntry(pruned, entry, userOwnedPaths);
}

/** Last to first, so that a default goes only when nothing else is left to need it. */
export function removeJsonEntries(text: string, entries: JsonEntry[], userOwnedPaths: string[]): string {
  return text.trim() === ''
    ? text
    : entries.reduceRight((next, entry) => removeEntry(next, entry, userOwnedPaths), text);
}

export function findJsonServer(text: string, entries: JsonEntry[]): unknown {
  const entry = entries.find(({ kind }) => kind === 'server');
  const node = entry && text.trim() !== '' ? findJsonNode(text, entry.path) : undefined;
  return node && getNodeValue(node);
}
