import { findCharacterStart, truncateToLine } from '../../common/text.ts';
import { removeBidiOverrides } from '../../webview/shared/labels.ts';

// What an agent wrote passes through one of these before the editor shows it.

function removeControlCharacters(text: string): string {
  return removeBidiOverrides(text).replace(/(?![\n\t])\p{Cc}/gu, '');
}

/**
 * One line of literal text for a row, a quick pick, an input box or a notification. These draw `$(name)` as an icon
 * and run `[label](command:…)` links, with no common escape, so a zero-width space breaks both forms.
 */
export function sanitizeLine(text: string, limit = 200): string {
  return removeControlCharacters(truncateToLine(text, limit)).replace(/([$\]])\(/g, '$1\u200b(');
}

/** Markdown source that renders as exactly this text. Unlike `appendText`, it leaves lines free to wrap. */
export function escapeMarkdown(text: string, limit = 600): string {
  return removeControlCharacters(
    text.length > limit ? `${text.slice(0, findCharacterStart(text, limit))}…` : text,
  )
    .replace(/[!-/:-@[-`{-~]/g, '\\$&')
    .split('\n')
    .map((line) => line.trim())
    .join('  \n');
}
