import type { Span } from '../../core/errors.ts';

export interface Edit extends Span {
  readonly text: string;
}

export function replacing({ span }: { readonly span: Span }, text: string): Edit {
  return { start: span.start, end: span.end, text };
}

/**
 * The text within `range`, with the edits that fall inside it. Insertions at one place keep their order. Of two edits
 * that overlap, the outer one stands.
 */
export function edited(
  text: string,
  edits: readonly Edit[],
  range: Span = { start: 0, end: text.length },
): string {
  const replaces = ({ start, end }: Edit) => Number(end > start);
  const inOrder = edits.toSorted((a, b) => a.start - b.start || replaces(a) - replaces(b) || b.end - a.end);
  let [result, at] = ['', range.start];
  for (const edit of inOrder) {
    if (edit.start < at || edit.end > range.end) continue;
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at, range.end);
}
