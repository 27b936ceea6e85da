import { raise } from '../../../duck/errors.ts';
import { text } from '../../../duck/quote.ts';
import type { Argument } from '../functions/define.ts';
import { mapList, share } from '../share.ts';
import { choose, fail } from '../value.ts';
import { LINE_ENDS, type Regex, translateRegex } from './java.ts';
import { joined } from '../cast/to-text.ts';

export function like(subject: string, pattern: Argument, ignoresCase: boolean, escape = '\\'): string {
  const folded = (sql: string) => (ignoresCase ? `lower(${sql})` : sql);
  return share([folded(subject), folded(pattern.sql)], (input, wanted) => {
    const plain = `(${input} LIKE ${wanted})`;
    if (pattern.literal?.includes(escape) === false) return plain;
    // DuckDB's own ESCAPE can take an escaped % for a wildcard.
    const escaped = `regexp_full_match(${input}, ${likeAsRegex(wanted, escape)})`;
    return pattern.literal ? escaped : choose(`contains(${wanted}, ${text(escape)})`, escaped, plain);
  });
}

function likeAsRegex(pattern: string, escape: string): string {
  const mark = text(escape);
  const tokens = `regexp_extract_all(${pattern}, '(?s)' || regexp_escape(${mark}) || '?.')`;
  const parts = mapList(tokens, (token) => {
    const error = fail`In the pattern ${pattern}, ${mark} may only come before %, _ or itself.`;
    const literal = choose(
      `substr(${token}, 2) IN ('%', '_', ${mark})`,
      `regexp_escape(substr(${token}, 2))`,
      error,
    );
    return `CASE WHEN starts_with(${token}, ${mark}) THEN ${literal} WHEN ${token} = '%' THEN '.*' WHEN ${token} = '_' THEN '.' ELSE regexp_escape(${token}) END`;
  });
  return `'(?s)' || ${joined(parts, `''`)}`;
}

export function rlike(subject: string, pattern: Argument): string {
  const written = pattern.constant();
  if (written === null) return 'CAST(NULL AS BOOLEAN)';
  const regex = translateRegex(written);
  // Java's `$` also matches before a last line end. Where nothing follows it, taking that too changes no answer.
  const ending = /\\z(\)*)$/;
  if (regex.lineAnchors === 'last' && regex.source.split('\\z').length === 2 && ending.test(regex.source)) {
    return `regexp_matches(${subject}, ${text(regex.source.replace(ending, `(?:\\r\\n|[${LINE_ENDS}])?\\z$1`))})`;
  }
  return matching(subject, regex, (input, source) => `regexp_matches(${input}, ${source})`);
}

/** Fails on the rare text whose line ends would make RE2's answer differ from Java's. */
export function matching(
  subject: string,
  regex: Regex,
  body: (subject: string, source: string) => string,
): string {
  return share([subject], (input) => {
    const sql = body(input, text(regex.source));
    if (regex.lineAnchors === 'none') return sql;
    const differs = regex.lineAnchors === 'last' ? `[${LINE_ENDS}]\\z` : `\\n\\z|[${LINE_ENDS.slice(2)}]`;
    const message = String.raw`$ or ^ in a regular expression is not supported for text with these line ends. Use \z or \A, or trim the text.`;
    return choose(`regexp_matches(${input}, '${differs}')`, raise('unsupported', text(message)), sql);
  });
}
