import { findPostgres, startPostgres } from './postgres.mjs';

export default async function setup({ provide }) {
  const programs = findPostgres();
  const postgres = await startPostgres(programs);
  provide('postgres', { programs, url: postgres.url });
  return () => postgres.stop();
}
