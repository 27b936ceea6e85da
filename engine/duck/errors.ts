import { type ErrorCode, HeadpondError } from '../core/errors.ts';
import { text } from './quote.ts';

const MARK = /\[headpond:([\w-]+)\] ([^]*?)\[\/headpond\]/;

/** An expression that fails the query with our own error. `message` is SQL that gives text. */
export function raise(code: ErrorCode, message: string): string {
  return `error(concat(${text(`[headpond:${code}] `)}, ${message}, '[/headpond]'))`;
}

/** The same error as text, for a function of ours that DuckDB calls. */
export function marked({ code, message }: HeadpondError): string {
  return `[headpond:${code}] ${message}[/headpond]`;
}

const KINDS: Record<string, [ErrorCode, hint?: string]> = {
  Conversion: ['bad-data'],
  'Out of Range': ['bad-data'],
  'Invalid Input': ['bad-data'],
  'Not implemented': [
    'unsupported',
    'Write the query another way, such as with a join in place of a subquery.',
  ],
  IO: ['storage'],
  INTERRUPT: ['cancelled'],
  'Out of Memory': [
    'limit',
    'Raise --memory-limit, or work on fewer rows at once. The limit must hold 2,048 rows a few times over.',
  ],
};

const INTEGERS: Record<string, string> = { 8: 'tinyint', 16: 'smallint', 32: 'int', 64: 'bigint' };
const WIDEN = 'CAST to a wider type first, or use try_add, try_multiply or try_sum to get NULL instead.';

/** Faults in the data, whose messages speak of DuckDB's own types, settings or generated names. */
const REWORDED: [RegExp, (...parts: string[]) => [message: string, hint: string]][] = [
  [
    /^Unknown TimeZone '([^']*)'/,
    (zone) => [`There is no time zone named ${zone}.`, 'Name a region, such as Asia/Kolkata.'],
  ],
  [
    /^More than one row returned by a subquery/,
    () => [
      'A subquery that is used as a value gave more than one row.',
      'Filter it, aggregate it, or use IN.',
    ],
  ],
  [
    /^Overflow in \w+ of INT(\d+) \((.*)\)/,
    (bits, operation) => [`Overflow: ${operation} does not fit ${INTEGERS[bits] ?? 'its type'}.`, WIDEN],
  ],
  [
    /^Type \w+ with value (\S+) can't be cast because the value is out of range for the destination type INT(\d+)/,
    (value, bits) => [`Overflow: ${value} does not fit ${INTEGERS[bits] ?? 'its type'}.`, WIDEN],
  ],
];

const NOT_PARQUET = /No magic bytes found at end of file '(.*)'|File '(.*)' too small to be a Parquet file/;

export function notParquet(path: string, cause: unknown): HeadpondError {
  return new HeadpondError('corrupt', `${path} is cut short, or is not a Parquet file.`, {
    hint: "If it is a table's file, copy it back from a backup.",
    cause,
  });
}

/** DuckDB's error without the generated SQL, which the user never wrote. */
export function explainDuckError(error: unknown): HeadpondError {
  if (error instanceof HeadpondError) return error;
  const message = error instanceof Error ? error.message : String(error);
  const [summary = message] = message.split(/\n+(?:LINE \d+:|Possible solutions)/);
  const [, ownCode, ownMessage] = MARK.exec(summary) ?? [];
  if (ownCode && ownMessage) return new HeadpondError(ownCode as ErrorCode, ownMessage, { cause: error });
  const [, unended, tiny] = NOT_PARQUET.exec(summary) ?? [];
  const file = unended ?? tiny;
  if (file) return notParquet(file, error);
  if (summary.includes('TProtocolException'))
    return new HeadpondError('corrupt', 'A Parquet file is damaged.', { cause: error });
  const [, kind = '', detail = summary] = /([A-Z][\w ]*?) Error: ([^]*)/.exec(summary) ?? [];
  for (const [pattern, reword] of REWORDED) {
    const match = pattern.exec(detail);
    if (!match) continue;
    const [words, hint] = reword(...match.slice(1));
    return new HeadpondError('bad-data', words, { hint, cause: error });
  }
  const [code, hint] = KINDS[kind] ?? ['internal'];
  const words = detail.trim().replace(/ when casting from source column \S+/, '');
  return new HeadpondError(code, code === 'cancelled' ? 'Cancelled.' : words, { hint, cause: error });
}
