/** Why a changed file's text was not kept. */
export const OMISSIONS = {
  binary: 'binary',
  large: 'too large to keep',
  secret: 'may hold secrets',
  submodule: 'submodule',
} as const;

export type Omission = keyof typeof OMISSIONS;
