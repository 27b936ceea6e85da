import { redact } from './secrets.ts';

/** What kind of failure it is, for programs. The message is for people. */
export type ErrorCode =
  | 'syntax' // text that does not parse
  | 'invalid' // a request that makes no sense: an unknown column, a wrong type, a bad option
  | 'unsupported' // valid elsewhere, refused here by name
  | 'not-found'
  | 'already-exists'
  | 'bad-data' // a row or value that cannot be used
  | 'corrupt' // stored files that are damaged or missing
  | 'conflict' // other writers kept winning
  | 'sequence-changed' // the table was built with another SEQUENCE BY
  | 'storage'
  | 'limit'
  | 'cancelled'
  | 'internal';

/** A range of source text, as UTF-16 offsets. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A place that a person can find. Lines and columns count from 1. */
export interface Place {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
}

export interface ErrorDetails {
  /** What to do about it. */
  readonly hint?: string;
  /** Where in the SQL text. The session turns it into `place`. */
  readonly span?: Span;
  readonly place?: Place;
  readonly cause?: unknown;
}

export class HeadpondError extends Error {
  override readonly name = 'HeadpondError';
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  readonly span: Span | undefined;
  readonly place: Place | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    // Messages quote what users typed, and end up in logs.
    super(redact(message), { cause: details.cause });
    this.code = code;
    this.hint = details.hint && redact(details.hint);
    this.span = details.span;
    this.place = details.place;
  }

  /** The same error, with `details` filling in whatever it did not already say. */
  with(details: ErrorDetails): HeadpondError {
    return new HeadpondError(this.code, this.message, {
      hint: this.hint ?? details.hint,
      span: this.span ?? details.span,
      place: this.place ?? details.place,
      cause: this.cause ?? details.cause,
    });
  }

  /** The same kind of error and hint, in other words. It has no span or place, since those point into another text. */
  reworded(message: string, details?: ErrorDetails): HeadpondError {
    return new HeadpondError(this.code, message, { hint: this.hint, cause: this, ...details });
  }
}

export function unsupported(what: string, details?: ErrorDetails): HeadpondError {
  return new HeadpondError('unsupported', `${what} is not supported.`, details);
}

export function asHeadpondError(error: unknown): HeadpondError {
  if (error instanceof HeadpondError) return error;
  if (!(error instanceof Error)) return new HeadpondError('internal', String(error));
  if (error.name === 'AbortError') return new HeadpondError('cancelled', 'Cancelled.', { cause: error });
  return new HeadpondError('syscall' in error ? 'storage' : 'internal', error.message, { cause: error });
}

/** For a value that the surrounding code guarantees. */
export function required<T>(value: T | null | undefined, what: string): T {
  if (value == null) throw new HeadpondError('internal', `Expected ${what}.`);
  return value;
}

/** What `work` gives, or undefined if it throws. For text that may be half typed, and the like. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
