// Claude Code, Codex and Gemini CLI list hooks in groups, each with a matcher. Users add their own hooks to any
// group, so the desk owns single hooks, and a group only while it holds nothing else.

import { findNodeAtLocation, getNodeValue, type Node } from 'jsonc-parser';
import type { HookGroup } from '../product.ts';
import { getStringAt } from '../untyped-json.ts';
import { appendJsonMember, hasJsonValue, removeJsonNode, replaceJsonNode } from './json-text.ts';
import { isDeskHook } from './text.ts';

/** The desk's hooks in all groups of the list `groups`. */
function listDeskHooks(groups: Node) {
  return (groups.children ?? []).flatMap((group) => {
    const list = findNodeAtLocation(group, ['hooks']);
    if (list?.type !== 'array') return [];
    const hooks = (list.children ?? []).filter((hook) => isDeskHook(getNodeValue(hook)));
    return hooks.map((hook) => ({ hook, list, group }));
  });
}

/** The node whose removal takes out one of the desk's hooks, and its group too if that would be left empty. */
function getRemovalTarget({ hook, list, group }: { hook: Node; list: Node; group: Node }): Node {
  return list.children?.length === 1 ? group : hook;
}

export function findRemovableHook(groups: Node): Node | undefined {
  return listDeskHooks(groups).map(getRemovalTarget)[0];
}

function getMatcher(group: unknown): string {
  return getStringAt(group, 'matcher').replace(/^\*$/, '');
}

/**
 * One edit that brings `groups` closer to holding each hook of `expected` exactly once, or `text` if it does.
 * Hooks stay at their index where they can, because Codex records its user's approval by index.
 */
export function editHookGroups(text: string, groups: Node, expected: HookGroup): string {
  const existing = listDeskHooks(groups);
  const matching = existing.filter(({ group }) => getMatcher(getNodeValue(group)) === getMatcher(expected));
  const current = expected.hooks.map((value) => matching.find(({ hook }) => hasJsonValue(hook, value)));
  const missing = expected.hooks.find((_, index) => !current[index]);
  const stale = existing.find((entry) => !current.includes(entry));
  if (stale && missing && matching.includes(stale)) return replaceJsonNode(text, stale.hook, missing);
  if (stale) return removeJsonNode(text, getRemovalTarget(stale));
  if (!missing) return text;
  return matching[0]
    ? appendJsonMember(text, matching[0].list, missing)
    : appendJsonMember(text, groups, expected);
}
