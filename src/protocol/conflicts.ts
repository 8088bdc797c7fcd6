interface ScopedRecord {
  status: string;
  key: string | null;
  task: string | number | null;
}

/**
 * The conflicting decisions among `records`, in one group for each key in each task. A decision of no task joins every
 * group of its key, after the task's own, and forms a group only where no task has one.
 */
export function groupConflicts<Item extends ScopedRecord>(records: Item[]): Item[][] {
  const conflicting = records.filter(({ status }) => status === 'conflicting');
  return [...Map.groupBy(conflicting, ({ key }) => key).values()].flatMap((decisions) => {
    const byTask = Map.groupBy(decisions, ({ task }) => task);
    const shared = byTask.get(null) ?? [];
    byTask.delete(null);
    return byTask.size === 0 ? [shared] : [...byTask.values()].map((own) => [...own, ...shared]);
  });
}
