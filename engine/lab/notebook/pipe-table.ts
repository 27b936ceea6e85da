import { attempt, HeadpondError, type Span } from '../../core/errors.ts';

/** A value as CAST would read it from text. Arrays, maps and structs are JSON. */
export type Value = string | null;
export type Row = readonly Value[];

export interface Line {
  readonly text: string;
  readonly span: Span;
}

/** The lines that are not blank, trimmed. `offset` is where `text` starts in its cell. */
export function linesOf(text: string, offset = 0): Line[] {
  return [...text.matchAll(/\S(?:[^\n]*\S)?/g)].map((match) => ({
    text: match[0],
    span: { start: offset + match.index, end: offset + match.index + match[0].length },
  }));
}

/** The line of dashes under a header. */
export function isRule({ text }: Line): boolean {
  return /^[|\s:-]+$/.test(text) && text.includes('---');
}

const VALUE = /\s*("(?:[^"\\]|\\.)*"(?=\s*(?:\||$))|[^|]*)\s*(?:\||$)/y;

/** An empty place and `null` are null. A value in double quotes is a JSON string. */
export function readRow({ text, span }: Line, width?: number): Value[] {
  const values: Value[] = [];
  VALUE.lastIndex = text.startsWith('|') ? 1 : 0;
  while (VALUE.lastIndex < text.length) values.push(readValue(VALUE.exec(text)?.[1]?.trim() ?? ''));
  if (width === undefined || values.length === width) return values;
  throw new HeadpondError(
    'syntax',
    `This row has too ${values.length < width ? 'few' : 'many'} values: the header has ${width}.`,
    {
      hint: 'Put | between values, and double quotes around a value that holds one.',
      span,
    },
  );
}

function readValue(written: string): Value {
  if (/^(null)?$/i.test(written)) return null;
  if (!/^".*"$/s.test(written)) return written;
  return attempt(() => JSON.parse(written) as string) ?? written;
}

function writeValue(value: Value): string {
  if (value === null) return 'null';
  const needsQuotes = /^(null)?$|^["\s]|\s$|[|\p{Cc}]|^[\s:-]*---[\s:-]*$/iu.test(value);
  return needsQuotes ? JSON.stringify(value) : value;
}

/** One long value should not push every row's line out of sight. */
const WIDEST_PADDING = 40;

/** Aligned lines: the header and its rule, and a function that draws any of `rows`. */
export function drawTable(header: readonly string[], rows: readonly Row[]) {
  const widths = header.map((name, i) =>
    rows.reduce(
      (widest, row) => Math.max(widest, Math.min(WIDEST_PADDING, writeValue(row[i] ?? null).length)),
      Math.max(3, writeValue(name).length),
    ),
  );
  const draw = (row: Row) =>
    `| ${widths.map((width, i) => writeValue(row[i] ?? null).padEnd(width)).join(' | ')} |`;
  return { head: [draw(header), `| ${widths.map((width) => '-'.repeat(width)).join(' | ')} |`], draw };
}
