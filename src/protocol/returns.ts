// The lists of a return, as agents, pages and exports all title them.

export const RETURN_LISTS = ['decisions', 'failed', 'questions', 'checks'] as const;

export const RETURN_LIST_TITLES = {
  decisions: 'Decisions',
  failed: 'What failed',
  questions: 'Open questions',
  checks: 'Checks',
};
