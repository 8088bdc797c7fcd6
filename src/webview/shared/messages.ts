/** What a page shows: one item of one desk. It is saved, so that the page comes back after a reload. */
export interface PageAddress {
  desk: string;
  id: string;
}

export interface PageContext {
  /** The workspace folder's name, when the window has several desks. */
  deskName?: string;
  /** The item's revision that a page of this window last showed. */
  seenRevision?: number;
}

export type MessageToPage<Model> =
  | { type: 'drafts'; drafts: PageState['drafts'] }
  | ({ type: 'model'; address: PageAddress; model: Model; intent?: string } & PageContext)
  /** After `failed` the page keeps what it showed, which may come back. After `gone` it does not. */
  | { type: 'failed' | 'gone'; address: PageAddress; error: string }
  | { type: 'done'; request: number; error?: string };

export type MessageFromPage<Action> =
  | { type: 'ready' }
  | { type: 'drafts'; drafts: PageState['drafts'] }
  | { type: 'seen'; address: PageAddress; revision: number }
  | { type: 'action'; request: number; address: PageAddress; action: Action };

export interface PageState {
  address?: PageAddress;
  drafts?: Record<string, unknown>;
}
