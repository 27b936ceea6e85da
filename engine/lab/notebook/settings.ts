import { HeadpondError } from '../../core/errors.ts';
import type { Notebook } from './notebook.ts';

type Settings = Notebook['settings'];

/** Reads pasted lines: `key value`, `key=value`, `SET key = value;` or `--conf 'key=value' \`. */
export function parseSettings(text: string): Settings {
  const entries = text.split('\n').flatMap((typed, index) => {
    const line = typed.trim();
    if (/^(#|--(?!conf\s)|$)/.test(line)) return [];
    const pair = /^set\s/i.test(line)
      ? line.replace(/^set\s+|\s*;$/gi, '')
      : unquoted(line.replace(/^--conf\s+(.*?)\s*\\?$/, '$1'));
    const [, key, value] = /^([\w.-]+)(?:\s*[=:]\s*|\s+)(.*)$/.exec(pair) ?? [];
    if (key !== undefined && value !== undefined) return [[key, unquoted(value)] as const];
    throw new HeadpondError('syntax', `"${line}" is not a setting.`, {
      hint: 'Write a key, then its value.',
      place: { line: index + 1 },
    });
  });
  return Object.fromEntries(entries);
}

function unquoted(text: string): string {
  return /^(['"])(.*)\1$/.exec(text)?.[2] ?? text;
}

export function formatSettings(settings: Settings): string {
  return Object.entries(settings)
    .map(([key, value]) => `${key} ${/^$|^[\s'"=:]|\s$/.test(value) ? `'${value}'` : value}`)
    .join('\n');
}
