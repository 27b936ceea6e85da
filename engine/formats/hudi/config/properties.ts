import type { Properties } from '../../../table/format.ts';

const UNESCAPED: Properties = { t: '\t', n: '\n', r: '\r', f: '\f' };

/** Reads Java's properties syntax. */
export function parseProperties(content: string): Properties {
  const entries: [string, string][] = [];
  let carried = '';
  for (const physical of [...content.split(/\r\n|\r|\n/), '']) {
    const line = carried + physical.replace(/^[ \t\f]+/, '');
    const isComment = carried === '' && /^[#!]/.test(line);
    carried = !isComment && endsInEscape(line) ? line.slice(0, -1) : '';
    if (isComment || carried !== '' || line === '') continue;
    const end = keyEnd(line);
    entries.push([
      unescape(line.slice(0, end)),
      unescape(line.slice(end).replace(/^[ \t\f]*[=:]?[ \t\f]*/, '')),
    ]);
  }
  return Object.fromEntries(entries);
}

/** Writes ASCII only, because Java reads these files as Latin-1. */
export function formatProperties(properties: Properties): string {
  return Object.entries(properties)
    .map(([key, value]) => `${escape(key).replaceAll(' ', '\\ ')}=${escape(value).replace(/^ /, '\\ ')}\n`)
    .join('');
}

function endsInEscape(line: string): boolean {
  let backslashes = 0;
  while (line[line.length - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 1;
}

function keyEnd(line: string): number {
  let at = 0;
  while (at < line.length && !'=: \t\f'.includes(line.charAt(at))) at += line[at] === '\\' ? 2 : 1;
  return at;
}

function unescape(escaped: string): string {
  return escaped.replace(/\\(u[0-9a-fA-F]{4}|[^])/g, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (UNESCAPED[code] ?? code),
  );
}

function escape(plain: string): string {
  return plain
    .replace(/[\\=:#!]/g, '\\$&')
    .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`);
}
