import { Button } from './controls.tsx';
import { removeBidiOverrides } from './labels.ts';

const MAX_SHOWN_FILES = 12;

/** Paths in a row, each a link. */
export function FileLinks({ files, onOpen }: { files: string[]; onOpen: (path: string) => unknown }) {
  return (
    <div class="link-row">
      {files.slice(0, MAX_SHOWN_FILES).map((path) => (
        <Button key={path} variant="link" onClick={() => onOpen(path)}>
          {removeBidiOverrides(path)}
        </Button>
      ))}
      {files.length > MAX_SHOWN_FILES && <span class="muted">and {files.length - MAX_SHOWN_FILES} more</span>}
    </div>
  );
}
