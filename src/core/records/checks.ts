import { truncateToLine } from '../../common/text.ts';
import { oneOf } from '../kernel/fields.ts';

const NO_FAILURES =
  /\b(?:0|no|zero|without)\s+(?:\w+\s+)?(?:fail\w*|errors?)\b|\b(?:fail\w*|errors?)\s*[:=]\s*0\b/gi;
const FAILED =
  /\b(?:fail(?:s|ed|ing|ures?)?|errors?|broken|red|exit(?:ed| code| status)?\s*[1-9]\d*|(?:not|never|n't)\s+(?:pass\w*|ok|green|succe\w+))\b/i;
const PASSED =
  /\b(?:pass(?:es|ed|ing)?|ok|green|succe(?:ss|ssful|eded)|clean|exit(?:ed| code| status)?\s*0)\b/i;

export const checkOutcomeSchema = oneOf(['passed', 'failed'], {
  pass: 'passed',
  ok: 'passed',
  fail: 'failed',
}).describe('Of a check');

/** For a check that states its outcome only in its text. Any sign of failure wins. */
export function parseCheckOutcome(text: string): 'passed' | 'failed' | 'unclear' {
  const head = text.slice(0, 2000);
  const rest = head.replace(NO_FAILURES, '');
  if (FAILED.test(rest)) return 'failed';
  return PASSED.test(rest) || rest !== head ? 'passed' : 'unclear';
}

/** What comes before the outcome, so that a later run of the same command replaces an earlier one. */
export function parseCheckCommand(text: string): string {
  const [command = ''] = text
    .trim()
    .slice(0, 2000)
    .split(/\n|:\s|\s(?:[-–—→]|[-=]>)\s|\s(?:(?:now|still)\s)?(?:pass(?:es|ed)|fail(?:s|ed))\b/i);
  return truncateToLine(command.replaceAll('`', ''), 200);
}
