import { raise } from '../../../duck/errors.ts';
import { text } from '../../../duck/quote.ts';
import type { Argument } from '../functions/define.ts';
import { share } from '../share.ts';
import { choose, invalid } from '../value.ts';
import { LINE_ENDS, type Regex, translateRegex } from './java.ts';

export function like(subject: string, pattern: Argument, ignoresCase: boolean, escape = '\\'): string {
  const written = pattern.literal ?? undefined;
  const unescaped = [escape, '%', '_'].reduce((rest, mark) => rest?.replaceAll(escape + mark, ''), written);
  if (unescaped?.includes(escape))
    throw invalid(`In the pattern ${written}, ${escape} may only come before %, _ or itself.`);
  const [a, b] = ignoresCase ? [`lower(${subject})`, `lower(${pattern.sql})`] : [subject, pattern.sql];
  // Without ESCAPE, DuckDB can turn a pattern into a plain search.
  return `(${a} LIKE ${b}${written?.includes(escape) === false ? '' : ` ESCAPE ${text(escape)}`})`;
}

export function rlike(subject: string, pattern: Argument): string {
  if (!pattern.isConstant()) return rlikeByRow(subject, pattern.sql);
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

/** Flags, look-around, most escapes, nested classes and possessive quantifiers. Without them, Java and RE2 agree. */
const SUBTLE = String.raw`\(\?[^:]|\\[^dDwWsS[:punct:]]|\[[^\]]*(?:\[|&&)|[*+?}]\+|\{(?:\D|$)`;

/** A pattern that differs from row to row cannot be translated, so it must need no translation. */
function rlikeByRow(subject: string, pattern: string): string {
  return share([subject, pattern], (input, source) => {
    const differs = `regexp_matches(${source}, '${SUBTLE}') OR regexp_matches(${input}, '[\\x0B${LINE_ENDS}]')`;
    const message =
      'A regular expression that differs from row to row is not supported with advanced syntax, or for text with line ends: ';
    return choose(
      differs,
      raise('unsupported', `${text(message)} || ${source}`),
      `regexp_matches(${input}, ${source})`,
    );
  });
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
