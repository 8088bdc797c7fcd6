// Sign Off and Merge. Git runs here, on the person's machine: the host is only told the outcome.

export { type Merge, prepareMerge, signOffAndMerge } from './merge.ts';
export {
  describeWorktreeRemoval,
  formatDeletions,
  previewDeletions,
  removeMergedWorktree,
} from './removal.ts';
export { describeMerge, getCommitSubject } from './messages.ts';
export { UnreviewedChangesError } from '../workspace/branches/reviewed-difference.ts';
