import { listDirectory } from '../../common/directories.ts';

/**
 * One journal file. Its name says who wrote it, where it starts and whose journal it continues, and so
 * records where that earlier journal ends: whatever a replaced host appends later is never read.
 */
export interface Segment {
  owner: number;
  first: number;
  follows: number;
}

export interface ChainedSegment extends Segment {
  /** The first record that belongs to a later segment. */
  end: number;
}

export function formatSegmentName({ owner, first, follows }: Segment): string {
  return `journal-${owner}-from-${first}-after-${follows}.log`;
}

export function listSegments(directory: string): Segment[] {
  return listDirectory(directory)
    .flatMap((name) => {
      const match = /^journal-(\d+)-from-(\d+)-after-(\d+)\.log$/.exec(name);
      return match ? [{ owner: Number(match[1]), first: Number(match[2]), follows: Number(match[3]) }] : [];
    })
    .sort((a, b) => a.owner - b.owner || a.first - b.first);
}

/** The segments that the latest owner built on, oldest first. */
export function buildSegmentChain(segments: Segment[]): ChainedSegment[] {
  const chain: ChainedSegment[] = [];
  for (const segment of segments.toReversed()) {
    const later = chain[0];
    const isAncestor = !later || segment.owner === later.owner || segment.owner === later.follows;
    const end = later?.first ?? Infinity;
    if (isAncestor && segment.first <= end) chain.unshift({ ...segment, end });
  }
  return chain;
}
