// Runs after fresh-home.ts, which removes every GIT_ variable.
process.env.GIT_DEFAULT_REF_FORMAT = 'reftable';
