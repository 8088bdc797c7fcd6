import { useState } from 'preact/hooks';
import { formatList, formatCount, formatNumber } from '../../common/text.ts';
import type { ChangesDetail, ListedFile } from '../../core/api.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { OMISSIONS } from '../../protocol/omissions.ts';
import { Card } from '../shared/card.tsx';
import { Button, Icon, Notice } from '../shared/controls.tsx';
import { removeBidiOverrides } from '../shared/labels.ts';
import type { DispatchReviewAction } from './model.ts';

const MAX_COLLAPSED_FILES = 12;

function DiffStat({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="size">
      <span class="added">+{formatNumber(added)}</span> <span class="removed">−{formatNumber(removed)}</span>
    </span>
  );
}

function FileEntry({ file, open }: { file: ListedFile; open: () => unknown }) {
  const { path, from, status, omitted, modeChange, lineEndingChange } = file;
  return (
    <li class={`entry ${status}`}>
      <span class="letter" role="img" title={status} aria-label={status}>
        {status.charAt(0).toUpperCase()}
      </span>
      <div class="link-row">
        <Button variant="link" onClick={open}>
          <bdi dir="ltr">{removeBidiOverrides(from === undefined ? path : `${from} → ${path}`)}</bdi>
        </Button>
        {modeChange && <span class="muted">mode {modeChange}</span>}
        {lineEndingChange && <span class="muted">{lineEndingChange}</span>}
        {file.isUnmentioned && <span class="tag drift">not mentioned</span>}
      </div>
      {omitted ? <span class="muted">{OMISSIONS[omitted]}</span> : <DiffStat {...file} />}
    </li>
  );
}

interface ChangesProps {
  changes: ChangesDetail;
  /** Those of the return before. */
  earlier?: string | null;
  dispatch: DispatchReviewAction;
}

export function ChangesCard({ changes, earlier, dispatch }: ChangesProps) {
  const [showsAll, setShowsAll] = useState(false);
  const { id, counts, commits, withheld, notices, origin } = changes;
  const files = changes.files.toSorted(
    (a, b) => Number(b.isUnmentioned ?? false) - Number(a.isUnmentioned ?? false),
  );
  const uncommittedCount = files.filter((file) => file.isUncommitted).length;
  const title =
    changes.status === 'attached'
      ? `Attached changes${changes.author === PERSON ? '' : ` by ${changes.author}`}${origin ? ` for ${origin}` : ''}`
      : 'Changes';
  const aside = files.length > 0 && (
    <>
      <span class="muted">{formatCount(counts.files, 'file')}</span>
      <DiffStat {...counts} />
      {earlier && (
        <Button onClick={() => dispatch({ type: 'openRound', id, earlier })}>Since Last Return</Button>
      )}
      <Button icon="diff-multiple" onClick={() => dispatch({ type: 'open', id })}>
        Open Diff
      </Button>
    </>
  );
  return (
    <Card title={title} aside={aside}>
      {notices.map((notice) => (
        <Notice kind="warning">{removeBidiOverrides(notice)}</Notice>
      ))}
      {files.length + notices.length + withheld.length === 0 && <span class="muted">No file changed.</span>}
      {files.length > 0 && (
        <ul class="entries">
          {(showsAll ? files : files.slice(0, MAX_COLLAPSED_FILES)).map((file) => (
            <FileEntry
              key={file.path}
              file={file}
              open={() => dispatch({ type: 'openFile', id, path: file.path })}
            />
          ))}
        </ul>
      )}
      {!showsAll && files.length > MAX_COLLAPSED_FILES && (
        <Button variant="link" icon="ellipsis" onClick={() => setShowsAll(true)}>
          Show all {formatCount(files.length, 'file')}
          {counts.unmentioned > MAX_COLLAPSED_FILES && ` (${formatNumber(counts.unmentioned)} not mentioned)`}
        </Button>
      )}
      {withheld.length > 0 && (
        <div class="entry">
          <Icon name="lock" />
          <span>
            Changed, but neither kept nor merged because it may hold secrets:{' '}
            <bdi>{removeBidiOverrides(formatList(withheld, 10))}</bdi>
          </span>
        </div>
      )}
      {files.length + commits.length > 0 && (
        <details>
          <summary class="muted">
            {commits.length > 0 ? formatCount(commits.length, 'commit') : 'No commits'}
            {uncommittedCount > 0 && `, ${formatCount(uncommittedCount, 'file')} uncommitted`}
          </summary>
          <ul class="entries">
            {commits.map((commit) => (
              <li class="entry" key={commit.id}>
                <code>{commit.id.slice(0, 8)}</code> <bdi>{removeBidiOverrides(commit.subject)}</bdi>
              </li>
            ))}
            <li class="muted">
              In <bdi dir="ltr">{removeBidiOverrides(changes.worktree)}</bdi>
              {changes.base && `, from ${changes.base.slice(0, 8)}`}
            </li>
          </ul>
        </details>
      )}
    </Card>
  );
}
