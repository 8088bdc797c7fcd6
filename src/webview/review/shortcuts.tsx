import { useLayoutEffect } from 'preact/hooks';

/** `handler` is false while the shortcut does not apply. */
export type Shortcut = [key: string, label: string, handler: (() => unknown) | false];

export const DECISION_KEY = navigator.platform.startsWith('Mac') ? '⌘Enter' : 'Ctrl+Enter';

/** Letters only open things. A decision takes a chord, so that stray typing can make none. */
export function Shortcuts({ shortcuts }: { shortcuts: Shortcut[] }) {
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const isTyping = event.target instanceof Element && event.target.closest('form');
      if (isTyping || event.altKey || event.shiftKey || event.repeat) return;
      const isChord = event.ctrlKey || event.metaKey;
      const pressed = isChord ? event.key === 'Enter' && DECISION_KEY : event.key.toUpperCase();
      const handler = shortcuts.find(([key]) => key === pressed)?.[2];
      if (!handler) return;
      event.preventDefault();
      handler();
    }
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  });
  return (
    <footer class="buttons muted" aria-label="Keys">
      {shortcuts.map(
        ([key, label, handler]) =>
          handler && (
            <span key={key}>
              <kbd>{key}</kbd> {label}
            </span>
          ),
      )}
    </footer>
  );
}
