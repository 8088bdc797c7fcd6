import { parse } from 'jsonc-parser';
import type { ParseError } from 'jsonc-parser';
import { z } from 'zod';
import { findJsonSyntaxError } from '../../common/jsonc.ts';
import { truncateToLine } from '../../common/text.ts';
import { args, oneOf } from '../kernel/fields.ts';
import { listSchemaProblems } from '../kernel/input-parser.ts';
import { edgeSchema, MAX_EDGES, MAX_NODES, NODE_SCHEMAS, NODE_TYPES, OUTLINE_FIELDS } from './definition.ts';
import type { Definition, Edge, Problem, WorkflowNode } from './definition.ts';

const MAX_DEFINITION_LENGTH = 2 ** 20;

const outlineSchema = args({
  ...OUTLINE_FIELDS,
  nodes: z.array(z.unknown()),
  edges: z.array(z.unknown()).optional(),
});
const nodeHead = z.object({ type: oneOf(NODE_TYPES) });
const nodeName = z.object({ id: z.string() });
const edgeStart = z.object({ from: z.string() });

export type ParseResult = { definition: Definition; problems?: undefined } | { problems: Problem[] };

const createFailure = (message: string): { problems: Problem[] } => ({ problems: [{ message }] });

/** JSON as an editor allows it, with comments and trailing commas. */
function parseText(source: string): { value: unknown } | { problems: Problem[] } {
  const text = source.replace(/^\uFEFF/, '');
  const errors: ParseError[] = [];
  try {
    const value: unknown = parse(text, errors, { allowTrailingComma: true });
    const syntaxError = findJsonSyntaxError(text, errors);
    return syntaxError
      ? createFailure(`The definition is not JSON: ${syntaxError.reason} in line ${syntaxError.line}.`)
      : { value };
  } catch {
    return createFailure('The definition is nested too deeply.');
  }
}

function parseNode(input: unknown, index: number, problems: Problem[]): WorkflowNode[] {
  const type = nodeHead.safeParse(input).data?.type;
  const parsed = type && NODE_SCHEMAS[type].safeParse(input).data;
  if (parsed) return [parsed];
  const node = nodeName.safeParse(input).data?.id;
  const label = node ? `Node "${truncateToLine(node, 40)}"` : `Node ${index + 1}`;
  const sentences = listSchemaProblems(type ? NODE_SCHEMAS[type] : nodeHead, input, 'it');
  problems.push({ node, message: `${label}: ${sentences.join(' ')}` });
  return [];
}

function parseEdge(input: unknown, index: number, problems: Problem[]): Edge[] {
  const parsed = edgeSchema.safeParse(input).data;
  if (parsed) return [parsed];
  const node = edgeStart.safeParse(input).data?.from;
  const label = node ? `An edge from "${truncateToLine(node, 40)}"` : `Edge ${index + 1}`;
  problems.push({ node, message: `${label}: ${listSchemaProblems(edgeSchema, input, 'it').join(' ')}` });
  return [];
}

/** Checks the shape of a definition, given as an object or as the text of a file. */
export function parseDefinitionInput(input: unknown): ParseResult {
  const source = typeof input === 'string' ? input : JSON.stringify(input ?? {});
  if (source.length > MAX_DEFINITION_LENGTH) return createFailure('A definition can be at most 1 MB.');
  const parsed = typeof input === 'string' ? parseText(input) : { value: input ?? {} };
  if ('problems' in parsed) return parsed;
  const outline = outlineSchema.safeParse(parsed.value).data;
  if (!outline)
    return createFailure(listSchemaProblems(outlineSchema, parsed.value, 'The definition').join(' '));
  const { $schema: _, nodes, edges = [], ...rest } = outline;
  if (nodes.length > MAX_NODES || edges.length > MAX_EDGES)
    return createFailure(`A workflow can have at most ${MAX_NODES} nodes and ${MAX_EDGES} edges.`);
  const problems: Problem[] = [];
  const definition = {
    ...rest,
    nodes: nodes.flatMap((node, index) => parseNode(node, index, problems)),
    edges: edges.flatMap((edge, index) => parseEdge(edge, index, problems)),
  };
  return problems.length > 0 ? { problems } : { definition };
}
