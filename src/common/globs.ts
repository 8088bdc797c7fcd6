import picomatch from 'picomatch';

const isGlob = (pattern: string) => /[*?]|\{.*,.*\}/.test(pattern);

/** Brackets and parentheses are ordinary characters here, as in `app/(shop)/[id]/page.tsx`. */
function compileGlob(glob: string): (path: string) => boolean {
  return picomatch(glob.replace(/[[\]()]/g, '\\$&'), { dot: true, nonegate: true });
}

/** Returns a predicate for the paths that `pattern` equals, matches or is an ancestor directory of. */
export function createPathMatcher(pattern: string): (path: string) => boolean {
  if (pattern === '.') return () => true;
  if (!isGlob(pattern)) return (path) => path === pattern || path.startsWith(`${pattern}/`);
  const [matchesPath, matchesDescendant] = [compileGlob(pattern), compileGlob(`${pattern}/**`)];
  return (path) => matchesPath(path) || matchesDescendant(path);
}

function doNamesOverlap(a: string, b: string): boolean {
  if (!isGlob(a)) return isGlob(b) ? compileGlob(b)(a) : a === b;
  if (!isGlob(b)) return compileGlob(a)(b);
  // Two wildcards share a name unless their fixed starts or their fixed ends rule it out.
  const getFixedPrefix = (glob: string) => glob.replace(/[*?].*/, '');
  const getFixedSuffix = (glob: string) => glob.replace(/.*[*?]/, '');
  return (
    (getFixedPrefix(a).startsWith(getFixedPrefix(b)) || getFixedPrefix(b).startsWith(getFixedPrefix(a))) &&
    (getFixedSuffix(a).endsWith(getFixedSuffix(b)) || getFixedSuffix(b).endsWith(getFixedSuffix(a)))
  );
}

const MAX_ALTERNATIVES = 64;

function expandBraces(pattern: string): string[] {
  const patterns = [pattern];
  for (let index = 0; index < patterns.length && patterns.length < MAX_ALTERNATIVES;) {
    const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(patterns[index] ?? '') ?? [];
    if (choices === undefined) index++;
    else patterns.splice(index, 1, ...choices.split(',').map((choice) => `${before}${choice}${after}`));
  }
  return patterns;
}

/** A last segment with no wildcard and no extension may be a directory, so it also matches its descendants. */
function splitSegments(pattern: string): string[] {
  if (pattern === '.') return ['**'];
  const segments = pattern.split('/');
  return /[^/]\.[^/]+$/.test(pattern) ? segments : [...segments, '**'];
}

function doSegmentsOverlap(a: string[], b: string[]): boolean {
  const visited = new Set<string>();
  const overlapsFrom = (i: number, j: number): boolean => {
    if (visited.has(`${i} ${j}`)) return false;
    visited.add(`${i} ${j}`);
    const [left, right] = [a[i], b[j]];
    if (left === '**') return overlapsFrom(i + 1, j) || (right !== undefined && overlapsFrom(i, j + 1));
    if (right === '**') return overlapsFrom(i, j + 1) || (left !== undefined && overlapsFrom(i + 1, j));
    if (left === undefined || right === undefined) return left === right;
    return doNamesOverlap(left, right) && overlapsFrom(i + 1, j + 1);
  };
  return overlapsFrom(0, 0);
}

/** Whether some path could match both patterns. */
export function doGlobsOverlap(a: string, b: string): boolean {
  if (b.startsWith(`${a}/`) || a.startsWith(`${b}/`)) return true;
  return expandBraces(a).some((left) =>
    expandBraces(b).some((right) => doSegmentsOverlap(splitSegments(left), splitSegments(right))),
  );
}
