// An export is gzipped JSON, one value to a line. These are the parts that a client reads by itself.

export const EXPORT_FILE_TYPE = 'handoff-desk-export';
export const EXPORT_VERSION = 1;

export interface ExportFileHeader {
  file: typeof EXPORT_FILE_TYPE;
  version: number;
  /** An archive holds the only copy of its tasks. */
  scope: 'desk' | 'task' | 'archive';
  /** Such as `2 tasks, 14 handoffs`. */
  contents: string;
  exportedAt: number;
}
