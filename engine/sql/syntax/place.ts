import { HeadpondError, type Span } from '../../core/errors.ts';

export function textOf(text: string, { span }: { readonly span: Span }): string {
  return text.slice(span.start, span.end);
}

export function placeOf(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

/** Gives an error the line and column of its span. One that already names a file keeps its place. */
export function located(error: HeadpondError, text: string, file?: string): HeadpondError {
  const { code, message, hint, span, place, cause } = error;
  if (!span || place?.file) return error;
  const found = { ...(file && { file }), ...placeOf(text, span.start) };
  return new HeadpondError(code, message, { hint, span, place: found, cause });
}
