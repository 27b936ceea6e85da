import { asHeadpondError, HeadpondError, type Span } from '../../core/errors.ts';
import { REDACTED, replaceSecrets } from '../../core/secrets.ts';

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
  const said = code === 'syntax' ? withoutSecretAt(text, span, message) : message;
  return new HeadpondError(code, said, { hint, span, place: found, cause });
}

/** Runs `work`, whose errors have spans in `text`, and gives them their places. */
export function locating<T>(text: string, file: string | undefined, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw located(asHeadpondError(error), text, file);
  }
}

/** A syntax error quotes the token that it stopped at. */
function withoutSecretAt(text: string, span: Span, message: string): string {
  let isSecret = false;
  replaceSecrets(text, (typed, start) => {
    isSecret ||= span.start < start + typed.length && start < span.end;
    return typed;
  });
  return isSecret ? message.replace(/(?<=found )[^]*/, `${REDACTED}.`) : message;
}
