import { quoteString } from '../sql/syntax/names.ts';
import { tokenize } from '../sql/syntax/tokens.ts';

/** Leaves alone the line breaks inside a string or a quoted name. */
export function indent(sql: string): string {
  const quoted = tokenize(sql).filter(({ kind, text }) => kind !== 'comment' && text.includes('\n'));
  return `  ${sql.replace(/\n(?=.)/g, (end, at: number) => (quoted.some(({ start, end: last }) => start < at && at < last) ? end : '\n  '))}`;
}

/** Takes off the margin that SQL has inside a program, and the semicolon and comments at its end. */
export function tidy(sql: string): string {
  const tokens = tokenize(sql);
  const last = tokens.findLast(({ kind, text }) => kind !== 'comment' && text !== ';');
  const code = sql.slice(0, last?.end ?? 0);
  if (tokens.some(({ kind, text }) => kind !== 'comment' && text.includes('\n'))) return code.trim();
  const lines = code.split('\n').filter((line) => line.trim() !== '');
  const margins = (/^\s*\n/.test(code) ? lines : lines.slice(1)).map((line) => line.search(/\S/));
  const margin = margins.reduce((a, b) => Math.min(a, b), Infinity);
  return lines
    .map((line) => line.slice(Math.min(margin, line.search(/\S/))).trimEnd())
    .join('\n')
    .trim();
}

export const bracketed = (sql: string) => (sql.includes('\n') ? `(\n${indent(sql)}\n)` : `(${sql})`);

export const statementList = (statements: readonly string[]) =>
  statements.map((sql) => `${indent(sql)};\n`).join('');

/** Several statements as one. A block's settings end with it. */
export function block(statements: readonly string[]): string {
  return statements.length === 1 ? statements.join() : `BEGIN\n${statementList(statements)}END`;
}

export function setting(key: string, value: string): string {
  return `SET ${/^[\w.]+$/.test(key) ? key : `\`${key.replaceAll('`', '``')}\``} = ${/^[\w.,/:-]+$/.test(value) && !value.includes('--') ? value : quoteString(value)}`;
}

export function propertyList(properties: Iterable<readonly [string, string]>): string {
  const pairs = Array.from(properties, ([key, value]) => `${quoteString(key)} = ${quoteString(value)}`);
  return pairs.length === 0 ? '' : `\nTBLPROPERTIES ${bracketed(pairs.join(',\n'))}`;
}

export const pathName = (format: string, path: string) => `${format}.\`${path.replaceAll('`', '``')}\``;
