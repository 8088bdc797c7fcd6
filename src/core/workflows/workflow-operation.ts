import { z } from 'zod';
import { DeskError } from '../../protocol/errors.ts';
import { requireArgument, rejectUnusedArguments } from '../kernel/actions.ts';
import { actingLane, args, id, integer, oneOf, shortText } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { Item, Step } from '../kernel/operation.ts';
import { formatWorkflowGuide } from './guide.ts';
import { cancelRun, retryRun } from './run-control.ts';
import { inputValuesSchema } from './run-inputs.ts';
import { requestRun } from './run-start.ts';
import { deleteWorkflow, saveWorkflow } from './transitions.ts';
import { requireDefinition } from './validation.ts';

const ACTIONS = ['format', 'save', 'run', 'cancel', 'retry', 'delete'] as const;

function parseDefinitionArgument(input: unknown, isPerson: boolean) {
  try {
    return requireDefinition(requireArgument(input, 'definition', 'save'));
  } catch (error) {
    if (isPerson || !(error instanceof DeskError)) throw error;
    throw new DeskError(error.code, `${error.message} action=format explains a definition.`);
  }
}

export const workflowOperation = defineOperation({
  name: 'workflow',
  description:
    'A workflow is a graph of handoffs, gates and conditions that runs by itself. format: explains a definition; call it first. save: a definition (with id, an edit). run: id W-n, with inputs. cancel, retry: a run, id X-n. The person approves each save and run. Read them with list and get.',
  access: 'anyone',
  effect: 'write',
  tool: true,
  input: args({
    action: oneOf(ACTIONS, { help: 'format', create: 'save', define: 'save', edit: 'save', start: 'run' }),
    id: shortText().optional(),
    definition: z.unknown().meta({ type: 'object' }).optional(),
    inputs: inputValuesSchema.optional(),
    node: shortText().describe('To retry. Default: all that failed').optional(),
    task: id('T').meta({ restOnly: true }).optional(),
    revision: integer(1, 1e9)
      .meta({ restOnly: true, description: 'Save only over this revision.' })
      .optional(),
    ...actingLane,
  }),
  handle(input, desk): Step<Item> {
    const { action } = input;
    rejectUnusedArguments(input, {
      definition: ['save'],
      revision: ['save'],
      inputs: ['run'],
      task: ['run'],
      node: ['retry'],
    });
    if (action === 'format')
      return () => ({ data: { id: 'format', status: 'shown' }, text: formatWorkflowGuide() });
    if (action === 'save') {
      const definition = parseDefinitionArgument(input.definition, desk.isPerson);
      return (call) => saveWorkflow(call, definition, input);
    }
    const target = requireArgument(input.id, 'id', action);
    if (action === 'run') return (call) => requestRun(call, target, input);
    if (action === 'cancel') return (call) => cancelRun(call, target);
    if (action === 'retry') return (call) => retryRun(call, target, input.node);
    return (call) => deleteWorkflow(call, target);
  },
});
