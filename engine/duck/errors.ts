import { type ErrorCode, HeadpondError } from '../core/errors.ts';
import { text } from './quote.ts';

const MARK = /\[headpond:([\w-]+)\] ([^]*?)\[\/headpond\]/;

/** An expression that fails the query with our own error. `message` is SQL that gives text. */
export function raise(code: ErrorCode, message: string): string {
  return `error(concat(${text(`[headpond:${code}] `)}, ${message}, '[/headpond]'))`;
}

const KINDS: Record<string, [ErrorCode, hint?: string]> = {
  Conversion: ['bad-data'],
  'Out of Range': ['bad-data'],
  'Invalid Input': ['bad-data'],
  IO: ['storage'],
  INTERRUPT: ['cancelled'],
  'Out of Memory': ['limit', 'Raise --memory-limit, or work on fewer rows at once.'],
};

/** DuckDB's error without the generated SQL, which the user never wrote. */
export function explainDuckError(error: unknown): HeadpondError {
  if (error instanceof HeadpondError) return error;
  const message = error instanceof Error ? error.message : String(error);
  const [summary = message] = message.split(/\n+(?:LINE \d+:|Possible solutions)/);
  const [, ownCode, ownMessage] = MARK.exec(summary) ?? [];
  if (ownCode && ownMessage) return new HeadpondError(ownCode as ErrorCode, ownMessage, { cause: error });
  const [, kind = '', detail = summary] = /([A-Z][\w ]*?) Error: ([^]*)/.exec(summary) ?? [];
  const [code, hint] = KINDS[kind] ?? ['internal'];
  return new HeadpondError(code, code === 'cancelled' ? 'Cancelled.' : detail.trim(), { hint, cause: error });
}
