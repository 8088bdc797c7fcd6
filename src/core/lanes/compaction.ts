import { parse } from 'jsonc-parser';
import type { ParseError } from 'jsonc-parser';
import { z } from 'zod';
import { parseTrustedJson } from '../../common/json.ts';
import { findJsonSyntaxError } from '../../common/jsonc.ts';
import { formatNumber, truncateToLine } from '../../common/text.ts';
import { THRESHOLD_VARIABLES } from '../../protocol/caller.ts';
import type { CallerInfo } from '../../protocol/caller.ts';
import { OVERLAY_FILE } from '../../protocol/lanes.ts';
import type { Lane } from './repository.ts';

const DEFAULT_THRESHOLDS = { tokens: 70_000, chars: 280_000 };
const UNITS = { tokens: 'tokens', chars: 'characters' };
const MEASURES = ['tokens', 'chars'] as const;

const overlaySchema = z.object({
  compaction: z
    .object({
      thresholds: z.object({ tokens: z.unknown().optional(), chars: z.unknown().optional() }).optional(),
    })
    .optional(),
});

export interface Compaction {
  /** Set when the lane is past a threshold. It names where the threshold comes from. */
  advice: string | null;
  /** Invalid values that were skipped. */
  problems: string[];
}

function parseOverlay(text: string | undefined, problems: string[]): { tokens?: unknown; chars?: unknown } {
  if (!text?.trim()) return {};
  const errors: ParseError[] = [];
  const overlay = overlaySchema.safeParse(parse(text, errors, { allowTrailingComma: true }));
  const syntaxError = findJsonSyntaxError(text, errors);
  if (syntaxError)
    problems.push(`${OVERLAY_FILE} is invalid JSON at line ${syntaxError.line} and was skipped.`);
  else if (overlay.success) return overlay.data.compaction?.thresholds ?? {};
  else problems.push(`${OVERLAY_FILE} is invalid and was skipped: compaction.thresholds must be an object.`);
  return {};
}

/** `70000`, `"70000"`, `70,000` and `70_000`. */
function parsePositiveInteger(value: unknown): number | undefined {
  const isDigits = typeof value === 'string' && /^(\d+|\d{1,3}([,_]\d{3})+)$/.test(value.trim());
  const number = isDigits ? Number(value.replace(/[,_]/g, '')) : value;
  return typeof number === 'number' && Number.isSafeInteger(number) && number > 0 ? number : undefined;
}

/** Each threshold comes from the lane's environment, else the overlay, else the default. */
export function getCompactionStatus(lane: Lane, overlayText: string | undefined): Compaction {
  const problems: string[] = [];
  const overlay = parseOverlay(overlayText, problems);
  const environment = parseTrustedJson<NonNullable<CallerInfo['thresholds']>>(lane.thresholds ?? '{}');
  const exceeded = MEASURES.flatMap((measure) => {
    const sources = [
      { source: `the environment (${THRESHOLD_VARIABLES[measure]})`, value: environment[measure] },
      { source: OVERLAY_FILE, value: overlay[measure] },
      { source: 'the default', value: DEFAULT_THRESHOLDS[measure] },
    ];
    for (const { source, value } of sources.filter((candidate) => candidate.value !== undefined)) {
      const threshold = parsePositiveInteger(value);
      if (threshold === undefined) {
        const shown = truncateToLine(JSON.stringify(value), 30);
        problems.push(
          `Skipped invalid ${measure} threshold ${shown} in ${source}: use a positive whole number.`,
        );
        continue;
      }
      const observed = lane[`observed_${measure}`];
      if (observed <= threshold) return [];
      return [`${formatNumber(observed)} ${UNITS[measure]}, past ${formatNumber(threshold)} from ${source}`];
    }
    return [];
  });
  return { advice: exceeded.length > 0 ? `Compaction advised: ${exceeded.join('; ')}.` : null, problems };
}
