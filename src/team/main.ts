// The team server's bundle. It alone holds the database driver, and the extension leaves it out.

export { TeamAdmin } from './admin.ts';
export { serveTeam } from './server.ts';
export type { ServeOptions } from './server.ts';
