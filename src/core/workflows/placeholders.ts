import { BRIEF_PARTS } from '../handoffs/repository.ts';
import type { WorkflowNode } from './definition.ts';

// Other text in double braces, such as a quoted Handlebars template, is left as it is.
const PLACEHOLDER = /\{\{\s*((?:inputs?|event|steps)\.[^\s{}]{0,80})\s*\}\}/g;

export const EVENT_PLACEHOLDERS = ['event.type', 'event.subject', 'event.text'];

/** Names such as `inputs.goal`. */
export function listPlaceholders(node: WorkflowNode): string[] {
  const texts = node.type === 'task' ? [node.to, ...BRIEF_PARTS.map((part) => node[part])] : [];
  if (node.type === 'gate') texts.push(node.question);
  return texts.flatMap((text) => Array.from(text.matchAll(PLACEHOLDER), ([, name]) => name ?? ''));
}

export interface RunArguments {
  inputs: Record<string, string>;
  event: { type: string; subject: string; text: string } | null;
}

/** One pass, so that a value which looks like a placeholder stays text. */
export function fillPlaceholders(text: string, { inputs, event }: RunArguments): string {
  return text.replace(PLACEHOLDER, (_, name: string) => {
    const [source, key] = name.split('.');
    const values: Record<string, string> = (source === 'event' ? event : inputs) ?? {};
    return values[key ?? ''] ?? '';
  });
}
