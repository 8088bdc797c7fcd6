export { DeskError } from '../protocol/errors.ts';
export type * from '../core/api.ts';
export { DeskClient } from './client.ts';
export type { FeedState } from './feed.ts';
