import type { z } from 'zod';
import { createAnchor } from '../../common/anchor.ts';
import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { parsePointer } from '../../workspace/pointer.ts';
import { readChangesDetail, readChangedContents } from '../changes/repository.ts';
import { args, integer, oneOf, shortText, text } from '../kernel/fields.ts';
import type { PrepareContext } from '../kernel/operation.ts';
import { SEVERITIES } from './finding-repository.ts';
import type { Finding } from './finding-repository.ts';
import type { ReviewSubject } from './subject.ts';

export const reportedFindingSchema = args({
  severity: oneOf(SEVERITIES, { critical: 'high', major: 'high', med: 'medium', minor: 'low', nit: 'low' }),
  title: text,
  file: shortText(4000).optional(),
  line: integer(1, 1e9).optional(),
  detail: text.optional(),
  fix: text.optional(),
});

export type ReportedFinding = z.infer<typeof reportedFindingSchema>;
export type LocatedFinding = Pick<
  Finding,
  'severity' | 'title' | 'detail' | 'fix' | 'worktree' | 'path' | 'line' | 'anchor'
> & { isMissing: boolean };

/** Line numbers count in the code that the reviewer was given. */
async function readReviewedTexts(
  desk: PrepareContext,
  { changes }: ReviewSubject,
): Promise<Map<string, string | undefined>> {
  if (!changes) return new Map();
  const [{ files }, contents] = await Promise.all([
    readChangesDetail(desk, changes),
    readChangedContents(desk, changes),
  ]);
  return new Map(
    files.map(({ path }, index) => [path, (contents[index]?.after ?? contents[index]?.before)?.text]),
  );
}

/** Checks each path, and reads each line from the worktree of the work under review. */
export async function locateFindings(
  desk: PrepareContext,
  subject: ReviewSubject,
  findings: ReportedFinding[],
): Promise<LocatedFinding[]> {
  const located = findings.map(
    ({ severity, title, detail = null, fix = null, file, line }): LocatedFinding => {
      const pointer = file === undefined ? undefined : parsePointer(file);
      if (pointer && 'url' in pointer)
        throw new DeskError('invalid', 'file must be a path in the repository. Put a URL in detail.');
      if (line && !pointer)
        throw new DeskError(
          'invalid',
          `The finding "${truncateToLine(title, 40)}" has a line but no file. Add file.`,
        );
      const location = {
        worktree: pointer ? subject.worktree : null,
        path: pointer?.path ?? null,
        line: line ?? pointer?.lines?.start ?? null,
      };
      return { severity, title: title.trim(), detail, fix, ...location, anchor: null, isMissing: false };
    },
  );
  const inFiles = located.filter(({ path }) => path !== null);
  if (inFiles.length === 0) return located;
  const resolved = await desk.checkout.resolve(
    desk.location,
    inFiles.map(({ path }) => path ?? ''),
  );
  const locations = resolved.map(({ worktree, path }, index) => ({
    // A path into some third worktree means that one.
    worktree: worktree === desk.location.worktree ? subject.worktree : worktree,
    path,
    line: inFiles[index]?.line ?? undefined,
  }));
  const [onDisk, reviewed] = await Promise.all([
    desk.checkout.anchors(locations),
    readReviewedTexts(desk, subject),
  ]);
  inFiles.forEach((finding, index) => {
    const location = locations[index];
    const source = location?.worktree === subject.worktree ? reviewed.get(location.path) : undefined;
    const anchor = source === undefined ? onDisk[index] : createAnchor(source.split('\n'), finding.line ?? 0);
    const isMissing = anchor === 'missing';
    Object.assign(finding, {
      ...location,
      line: finding.line,
      isMissing,
      anchor: anchor && !isMissing ? JSON.stringify(anchor) : null,
    });
  });
  return located;
}
