import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree, visit } from 'jsonc-parser';
import { findJsonSyntaxError } from '../../common/jsonc.ts';
import { DeskError } from '../../protocol/errors.ts';
import { detectLineEnding, spliceText } from './text.ts';

// jsonc-parser's own `modify` reformats neighbouring lines and deletes the comments before a removed value.
// These edits touch only the value, its comma and the white space in front of it.

export type JsonPath = (string | number)[];

const getEndOffset = (node: Node): number => node.offset + node.length;

export function parseJsonTree(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const syntaxError = findJsonSyntaxError(text, errors);
  if (syntaxError)
    throw new DeskError(
      'invalid',
      `line ${syntaxError.line} is not valid JSON (${syntaxError.reason}). Mend it`,
    );
  if (root?.type !== 'object') throw new DeskError('invalid', 'it does not hold a JSON object. Mend it');
  return root;
}

export function findJsonNode(text: string, path: JsonPath): Node | undefined {
  return findNodeAtLocation(parseJsonTree(text), path);
}

export function hasJsonValue(node: Node, value: unknown): boolean {
  return JSON.stringify(getNodeValue(node)) === JSON.stringify(value);
}

function findComma(text: string, from: number, to: number): number | undefined {
  let commaOffset: number | undefined;
  // A stand-in value makes the gap a list, in which the parser tells a comma from one inside a comment.
  visit(`[0${text.slice(from, to)}]`, { onSeparator: (_, offset) => (commaOffset ??= from + offset - 2) });
  return commaOffset;
}

function getIndent(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
}

function formatValue(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, detectIndentUnit(text)).replaceAll(
    '\n',
    detectLineEnding(text) + indent,
  );
}

const detectIndentUnit = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';

/** Adds a last member to an object, or with no `key` to a list. */
export function appendJsonMember(text: string, parent: Node, value: unknown, key?: string): string {
  const close = getEndOffset(parent) - 1;
  const last = parent.children?.at(-1);
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const insertOffset = text.slice(0, close).trimEnd().length;
  const outer = getIndent(text, parent.offset);
  const isOneLine = !text.slice(parent.offset, close).includes('\n');
  const indent =
    (last && getIndent(text, last.offset).length > outer.length && getIndent(text, last.offset)) ||
    outer + detectIndentUnit(text);
  const member =
    isOneLine && insertOffset > parent.offset + 1
      ? ` ${label}${JSON.stringify(value)}`
      : detectLineEnding(text) +
        indent +
        label +
        formatValue(text, value, indent) +
        (isOneLine ? detectLineEnding(text) + outer : '');
  if (!last) return spliceText(text, insertOffset, insertOffset, member);
  if (findComma(text, getEndOffset(last), close) !== undefined)
    return spliceText(text, insertOffset, insertOffset, `${member},`);
  return spliceText(
    spliceText(text, insertOffset, insertOffset, member),
    getEndOffset(last),
    getEndOffset(last),
    ',',
  );
}

export function replaceJsonNode(text: string, node: Node, value: unknown): string {
  return spliceText(
    text,
    node.offset,
    getEndOffset(node),
    formatValue(text, value, getIndent(text, node.offset)),
  );
}

export function removeJsonNode(text: string, node: Node): string {
  const member = node.parent?.type === 'property' ? node.parent : node;
  const { parent } = member;
  if (!parent?.children) return text;
  const close = getEndOffset(parent) - 1;
  const index = parent.children.indexOf(member);
  const previous = parent.children[index - 1];
  const commaAfter = findComma(text, getEndOffset(member), parent.children[index + 1]?.offset ?? close);
  const to = commaAfter === getEndOffset(member) ? commaAfter + 1 : getEndOffset(member);
  const spaceStart = text.slice(0, member.offset).trimEnd().length;
  if (spaceStart === parent.offset + 1 && text.slice(to, close).trim() === '')
    return spliceText(text, spaceStart, close);

  // The line break in front stays if it is all that ends a `//` comment.
  const followsComment = /\/\/.*$/.test(
    text.slice(previous ? getEndOffset(previous) : parent.offset, spaceStart),
  );
  const from = followsComment && !/^[ \t]*\r?\n/.test(text.slice(to)) ? member.offset : spaceStart;
  if (commaAfter !== undefined)
    return spliceText(commaAfter < to ? text : spliceText(text, commaAfter, commaAfter + 1), from, to);
  const commaBefore = previous && findComma(text, getEndOffset(previous), member.offset);
  const removed = spliceText(text, from, to);
  return commaBefore === undefined ? removed : spliceText(removed, commaBefore, commaBefore + 1);
}
