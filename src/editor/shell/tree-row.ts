import * as vscode from 'vscode';
import { formatNumber } from '../../common/text.ts';
import { formatRelativeTime, joinLabels } from '../../webview/shared/labels.ts';
import { getCommandId } from './commands.ts';
import type { Desk, Target } from './desk.ts';
import { escapeMarkdown, sanitizeLine } from './text.ts';

/** A tree row as plain data. Its label and description are sanitized when it is rendered. */
export interface TreeRow {
  /** Unique among its siblings, and stable, so that the row keeps its selection and expansion. */
  key: string;
  label: string;
  description?: string;
  /** A time whose age ends the description. */
  timestamp?: number;
  /** Markdown, from `formatTooltip`. */
  tooltip?: string;
  /** A codicon's name and, if it has one, its theme colour. */
  icon?: readonly [name: string, color?: string];
  /** A path that picks the icon from the file icon theme. */
  file?: string;
  /** What the row stands for. Its commands receive this, with the desk. */
  item?: Omit<Target, 'desk'>;
  /** From `toMenuTags`. They select the row's menu items and buttons. */
  tags?: string[];
  /** The command that a click runs. */
  command?: string;
  children?: TreeRow[];
  /** Loads the children, only while the row is open. */
  loadChildren?: () => Promise<TreeRow[]>;
  expanded?: boolean;
  /** When the row goes out of date although nothing is written, such as a claim's expiry. */
  staleAt?: number;
}

/** A row with its path in a tree. */
export interface TreeNode extends Target {
  path: string;
  row: TreeRow;
}

export function createTreeNode(desk: Desk, parentPath: string, row: TreeRow): TreeNode {
  return { id: '', ...row.item, desk, path: `${parentPath}\n${row.key}`, row };
}

/** A bold heading, then one paragraph for each part that is present. A pair is a label and its text. */
export function formatTooltip(
  heading: string,
  ...parts: (string | [string, string | null | undefined] | false | null | undefined)[]
): string {
  const paragraphs = parts.map((part) =>
    Array.isArray(part)
      ? part[1] && `**${part[0]}:** ${escapeMarkdown(part[1])}`
      : part && escapeMarkdown(part),
  );
  return [`**${escapeMarkdown(sanitizeLine(heading))}**`, ...paragraphs].filter(Boolean).join('\n\n');
}

/** Made only when the mouse rests on a row, which keeps a redraw small. */
export function createHover(row: TreeRow): vscode.MarkdownString {
  return new vscode.MarkdownString(row.tooltip ?? escapeMarkdown(joinLabels(row.label, row.description)));
}

export const isInitiallyExpanded = (row: TreeRow): boolean =>
  Boolean(row.expanded && row.children?.length && !row.loadChildren);

export function toTreeItem(node: TreeNode, id: string): vscode.TreeItem {
  const { row } = node;
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const label = sanitizeLine(row.label);
  const description = joinLabels(
    sanitizeLine(row.description ?? ''),
    row.timestamp !== undefined && formatRelativeTime(row.timestamp),
  );
  const hasChildren = Boolean(row.loadChildren ?? row.children?.length);
  const [icon, color] = row.icon ?? [];
  const themeColor = color === undefined ? undefined : new vscode.ThemeColor(color);
  const fileIcon = row.file === undefined ? undefined : vscode.ThemeIcon.File;
  const parentState = row.expanded ? Expanded : Collapsed;
  return {
    id,
    label,
    description,
    accessibilityInformation: { label: joinLabels(label, description) },
    iconPath: icon ? new vscode.ThemeIcon(icon, themeColor) : fileIcon,
    resourceUri:
      row.file === undefined
        ? undefined
        : vscode.Uri.from({ scheme: 'handoff-desk-row', path: `/${row.file.replace(/^\/+/, '')}` }),
    contextValue: row.tags?.join(' '),
    collapsibleState: hasChildren ? parentState : None,
    command: row.command
      ? { command: getCommandId(row.command), title: label, arguments: [node] }
      : undefined,
  };
}

/** A heading with a count, or nothing when the count is 0. Given a loader in place of rows, it starts closed. */
export function createGroupRows(
  label: string,
  count: number,
  rows: TreeRow[] | (() => Promise<TreeRow[]>),
): TreeRow[] {
  if (count === 0) return [];
  const content = Array.isArray(rows) ? { children: rows, expanded: true } : { loadChildren: rows };
  return [{ key: label, label, description: formatNumber(count), ...content }];
}
