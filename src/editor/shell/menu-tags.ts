import type { ActionsByKind } from '../../protocol/actions.ts';

/** Core's actions, and those that depend only on this window. `inline` promotes a menu item to a button. */
interface MenuActions extends ActionsByKind {
  artifact: 'open_pinned' | 'compare';
  agent: 'show_terminal' | 'continue_in_chat' | 'enable_autostart' | 'disable_autostart' | 'continue';
  inline: 'rebrief' | 'merge' | 'continue';
  draft: never;
}

type Kind = keyof MenuActions;

/** A word of a row's context value, which the menus in scripts/commands.ts match: a kind, or `kind:action`. */
export type MenuTag = { [Name in Kind]: Name | `${Name}:${MenuActions[Name]}` }[Kind];

export function toMenuTags<Name extends Kind>(kind: Name, actions: (MenuActions[Name] | false)[]): string[] {
  return [kind, ...actions.flatMap((action) => (action ? `${kind}:${action}` : []))];
}
