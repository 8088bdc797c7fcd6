import { formatNumber } from '../common/text.ts';
import { DeskError } from './errors.ts';
import { MAX_JSON_DEPTH, MAX_JSON_VALUES } from './limits.ts';

/** Checked before parsing, because a few megabytes of brackets parse into hundreds of megabytes of objects. */
export function checkJsonLimits(json: string, maxValueCount = MAX_JSON_VALUES): void {
  let [depth, valueCount] = [0, 0];
  for (let index = 0; index < json.length; index++) {
    const character = json[index];
    if (character === '"') {
      while (++index < json.length && json[index] !== '"') if (json[index] === '\\') index++;
    } else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > MAX_JSON_DEPTH)
      throw new DeskError(
        'too_large',
        `The JSON is nested deeper than ${MAX_JSON_DEPTH} levels. Flatten it.`,
      );
    else if (character === ',' && ++valueCount >= maxValueCount) {
      const limit = formatNumber(maxValueCount);
      throw new DeskError('too_large', `The JSON holds over ${limit} values. Split it over several calls.`);
    }
  }
}
