import { readFileSync } from 'node:fs';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { decodeText } from '../../common/decode.ts';
import { resolveLocation } from '../../workspace/location.ts';
import type { Product, Scope } from '../product.ts';
import { createSetup, listScopes, type ConnectTarget } from '../setup.ts';
import type { Setting, Switch } from '../switch.ts';
import { getValueAt } from '../untyped-json.ts';

/** A file that is missing, unreadable or malformed sets nothing. */
function parseFile(path: string): unknown {
  try {
    const text = decodeText(readFileSync(path));
    return path.endsWith('.toml') ? parseToml(text) : parseJsonc(text);
  } catch {
    return undefined;
  }
}

/** The settings that disable part of the desk in `agent`, which is connected in `scope`. */
export function findDisablingSettings(target: ConnectTarget, agent: Product, scope: Scope): Switch[] {
  const documents = new Map<string, unknown>();
  const readSettings = (paths: string[], ...key: string[]): Setting[] =>
    paths.flatMap((path) => {
      if (!documents.has(path)) documents.set(path, parseFile(path));
      const value = getValueAt(documents.get(path), ...key);
      return value === undefined || value === null ? [] : [{ path, key: key.join('.'), value }];
    });
  const { root } = target;
  const roots =
    root !== undefined && listScopes(target).includes('project') ? [root, resolveLocation(root).root] : [];
  const setup = createSetup(target, agent, scope, false);
  return agent.findSwitches?.({ ...setup, roots: [...new Set(roots)], readSettings }) ?? [];
}
