import { randomUUID } from 'node:crypto';
import { DeskError } from '../../client/index.ts';
import type { WorkflowDraft } from '../../webview/workflow/model.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { DraftStorage } from '../shell/draft-storage.ts';

export const isDraftId = (id: string): boolean => id.startsWith('draft-');

/** Unsaved definitions, kept with the workspace so that closing a tab or the window loses nothing. */
export class WorkflowDrafts {
  readonly #state: DraftStorage;

  constructor(state: DraftStorage) {
    this.#state = state;
  }

  list(desk: Desk): [id: string, draft: WorkflowDraft][] {
    return this.#state.get<[string, WorkflowDraft][]>(`workflowDrafts ${desk.root}`) ?? [];
  }

  get({ desk, id }: Target): WorkflowDraft {
    const draft = new Map(this.list(desk)).get(id);
    if (!draft) throw new DeskError('not_found', 'This draft was saved or discarded.');
    return draft;
  }

  /** Undefined discards it. Drafts that hold nothing new are dropped on the way. */
  set({ desk, id }: Target, draft: WorkflowDraft | undefined): void {
    const others = this.list(desk).filter(([other, { isChanged }]) => other !== id && isChanged);
    this.#state.update(`workflowDrafts ${desk.root}`, draft ? [[id, draft], ...others] : others);
  }

  add(desk: Desk, draft: WorkflowDraft): Target {
    const target = { desk, id: `draft-${randomUUID()}` };
    this.set(target, draft);
    return target;
  }
}
