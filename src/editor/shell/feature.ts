import type * as vscode from 'vscode';
import type { Desk, Target } from './desk.ts';
import type { Desks } from './desks.ts';
import type { TreeRow } from './tree-row.ts';

/** What every feature is given. */
export interface Shell {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  desks: Desks;
  /** The path of the bundled `cli.js`. */
  program: string;
  /** What the `open` command does with an id, by the id's letter. */
  openers: Map<string, (target: Target) => unknown>;
  /** Rows besides handoffs that wait for the person, under Needs review. */
  needsReview: ((desk: Desk) => Promise<TreeRow[]>)[];
}

/** Each command declares the arguments that its menus and rows pass. */
export type Commands = Record<string, (...args: never[]) => unknown>;

/**
 * Sets a feature up without waiting for anything, and returns its commands, named without `handoffDesk.`.
 * What must be disposed goes into `shell.context.subscriptions`.
 */
export type Feature = (shell: Shell) => Commands | void;
