import type { Concept } from '../kernel/operation.ts';
import { archiveFinishOperation, exportReadOperation, exportStartOperation } from './export.ts';
import { importAddOperation, importFinishOperation } from './import.ts';
import { taskMarkdownOperation } from './markdown.ts';

/** Files travel in pieces through ordinary operations, and only the client touches them on disk. */
export const transfer = {
  operations: [
    exportStartOperation,
    exportReadOperation,
    archiveFinishOperation,
    importAddOperation,
    importFinishOperation,
    taskMarkdownOperation,
  ],
} satisfies Concept;
