import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import { getErrorMessage } from '../../common/errors.ts';
import { truncateToLine } from '../../common/text.ts';
import { RETURN_STATUSES } from '../handoffs/repository.ts';
import { createLazyModule } from '../kernel/lazy-module.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import { VERDICTS } from '../reviews/finding-repository.ts';

/** Counts of the findings that still need work. */
export class FindingFacts {
  open = 0n;
  high = 0n;
  medium = 0n;
  low = 0n;
}

export class StepFacts {
  status = 'skipped';
  verdict = '';
  attempts = 0n;
  findings = new FindingFacts();
}

export interface EventFacts {
  type: string;
  subject: string;
  actor: string;
  text: string;
  /** Of the handoff that the event is about, and otherwise empty. */
  from: string;
  to: string;
  status: string;
}

const OTHER_STATUSES = ['approved', 'rejected', 'timeout', 'cancelled', 'error', 'skipped'];
const STEP_FIELD_VALUES = new Map<string, string[]>([
  ['status', [...RETURN_STATUSES, ...OTHER_STATUSES]],
  ['verdict', [...VERDICTS, '']],
]);
const LOOPS = ['all', 'exists', 'exists_one', 'filter'];
/** Not `matches`, `map` or `bind`, with which a short expression can occupy the host for hours. */
const METHODS = [...LOOPS, 'contains', 'startsWith', 'endsWith', 'size', 'lowerAscii', 'upperAscii', 'trim'];

const declareFields = (type: string, ...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, type]));

export const cel = createLazyModule(async () => {
  const library = await import('@marcbachmann/cel-js');
  const createEnvironment = () => new library.Environment({ limits: { maxAstNodes: 500, maxDepth: 50 } });
  let environments: Record<'condition' | 'trigger', Environment> | undefined;
  return () =>
    (environments ??= {
      condition: createEnvironment()
        .registerType('Findings', {
          ctor: FindingFacts,
          fields: declareFields('int', 'open', 'high', 'medium', 'low'),
        })
        .registerType('Step', {
          ctor: StepFacts,
          fields: { ...declareFields('string', 'status', 'verdict'), attempts: 'int', findings: 'Findings' },
        })
        .registerVariable('steps', 'map<string, Step>')
        .registerVariable('inputs', 'map<string, string>')
        .registerVariable('findings', 'Findings'),
      trigger: createEnvironment().registerVariable({
        name: 'event',
        schema: declareFields('string', 'type', 'subject', 'actor', 'text', 'from', 'to', 'status'),
      }),
    });
});

const isNode = (value: unknown): value is ASTNode => value instanceof Object && 'op' in value;

/** The node and all within it. */
function listAstNodes(node: ASTNode): ASTNode[] {
  const children: unknown[] = node.op === 'value' ? [] : [node.args].flat(2);
  return [node, ...children.filter(isNode).flatMap(listAstNodes)];
}

function listStringLiterals(node: ASTNode): string[] {
  if (node.op === 'list') return node.args.flatMap(listStringLiterals);
  return node.op === 'value' && typeof node.args === 'string' ? [node.args] : [];
}

/** `review` for `steps.review` and for `steps["review"]`. */
function listAccessedKeys(node: ASTNode, variable: string): string[] {
  if (node.op !== '.' && node.op !== '[]') return [];
  if (node.args[0].op !== 'id' || node.args[0].args !== variable) return [];
  return node.op === '.' ? [node.args[1]] : listStringLiterals(node.args[1]);
}

const isLoop = (node: ASTNode) => node.op === 'rcall' && LOOPS.includes(node.args[0]);

function listCostProblems(part: ASTNode): string[] {
  if (part.op === 'call' && part.args[0] === 'matches') return ['matches is not offered; use contains.'];
  if (part.op !== 'rcall') return [];
  const [method, , methodArguments] = part.args;
  if (!METHODS.includes(method)) return [`${method} is not offered. There are ${METHODS.join(', ')}.`];
  return isLoop(part) && methodArguments.flatMap(listAstNodes).some(isLoop)
    ? [`${method} cannot hold another loop.`]
    : [];
}

/** A misspelt status would be valid CEL that is silently never true. */
function listValueProblems(part: ASTNode): string[] {
  if (part.op !== '==' && part.op !== '!=' && part.op !== 'in') return [];
  return [part.args, part.args.toReversed()].flatMap(([field, other]) => {
    const name = field?.op === '.' && field.args[0].op !== 'id' ? field.args[1] : '';
    const values = STEP_FIELD_VALUES.get(name);
    const invalidValue =
      values && other && listStringLiterals(other).find((value) => !values.includes(value));
    return invalidValue
      ? [`a ${name} is never "${invalidValue}". It is one of ${values.filter(Boolean).join(', ')}.`]
      : [];
  });
}

function formatCelError(error: unknown): string {
  return `${truncateToLine(getErrorMessage(error).split('\n', 1).join(), 200)}.`;
}

function findFirstProblem(
  environment: Environment,
  source: string,
  types: string[],
  listMoreProblems: typeof listCostProblems,
) {
  try {
    const parts = listAstNodes(environment.parse(source).ast);
    const [problem] = [...parts.flatMap(listCostProblems), ...parts.flatMap(listMoreProblems)];
    if (problem) return problem;
    const { error, type = '' } = environment.check(source);
    if (error) return formatCelError(error);
    return [...types, 'dyn'].includes(type)
      ? undefined
      : `it gives ${type}, and must give ${types.join(' or ')}.`;
  } catch (error) {
    return formatCelError(error);
  }
}

export function findConditionProblem(
  source: string,
  earlier: string[],
  inputs: string[],
): string | undefined {
  const formatUnknownStep = (id: string) => {
    const hyphenated = earlier.find((other) => other.startsWith(`${id}-`));
    const hint = hyphenated ? ` Write steps["${hyphenated}"].` : formatSuggestion(id, earlier);
    return `"${id}" is not a node that comes before it.${hint}`;
  };
  return findFirstProblem(cel.get()().condition, source, ['bool', 'string'], (part) => [
    ...listAccessedKeys(part, 'steps').flatMap((id) => (earlier.includes(id) ? [] : [formatUnknownStep(id)])),
    ...listAccessedKeys(part, 'inputs').flatMap((name) =>
      inputs.includes(name) ? [] : [`there is no input "${name}".${formatSuggestion(name, inputs)}`],
    ),
    ...listValueProblems(part),
  ]);
}

export function isBooleanExpression(source: string): boolean {
  return cel.get()().condition.check(source).type === 'bool';
}

export function findTriggerProblem(source: string): string | undefined {
  return findFirstProblem(cel.get()().trigger, source, ['bool'], () => []);
}

export function evaluateExpression(
  source: string,
  facts:
    | { steps: Map<string, StepFacts>; inputs: Map<string, string>; findings: FindingFacts }
    | { event: EventFacts },
): { value: string } | { error: string } {
  try {
    const { condition, trigger } = cel.get()();
    return { value: String(('event' in facts ? trigger : condition).evaluate(source, facts)) };
  } catch (error) {
    return { error: formatCelError(error) };
  }
}
