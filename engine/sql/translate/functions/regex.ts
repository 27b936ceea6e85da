import { unsupported } from '../../../core/errors.ts';
import { text } from '../../../duck/quote.ts';
import { type Regex, translateRegex } from '../regex/java.ts';
import { like, matching, rlike } from '../regex/match.ts';
import { mapList, share } from '../share.ts';
import { choose, fail, ifPresent, invalid } from '../value.ts';
import { type Argument, scalar } from './define.ts';

/** NULL for a null pattern. */
function withRegex(
  subject: string,
  pattern: Argument,
  body: (subject: string, source: string, regex: Regex) => string,
): string {
  const written = pattern.constant();
  if (written === null) return 'NULL';
  const regex = translateRegex(written);
  return matching(subject, regex, (input, source) => body(input, source, regex));
}

function withGroup(
  subject: Argument,
  pattern: Argument,
  group: Argument,
  body: (subject: string, source: string, group: number) => string,
): string {
  const index = group.constant();
  if (index === null) return 'NULL';
  return withRegex(subject.sql, pattern, (input, source, { groups }) => {
    if (Number(index) >= 0 && Number(index) <= groups) return body(input, source, Number(index));
    // Spark notices only when there is a match.
    return choose(
      `regexp_matches(${input}, ${source})`,
      fail`The regular expression has no group ${index}.`,
      body(input, source, 0),
    );
  });
}

/** Java counts a character beyond the first 65,536 as two. */
const utf16Length = (sql: string) =>
  String.raw`length(regexp_replace(${sql}, '[^\x00-\x{ffff}]', '..', 'g'))`;

const MAX_GROUP = 9;

/** Java's `$1` and `\$` as RE2's `\1` and `$`. */
function replacementFor(written: string, { groups, groupNames }: Regex): string {
  const literal = (part: string) => part.replaceAll('\\', '\\\\');
  return written.replace(
    /\\([^]?)|\$(?:\{(\w+)\}|(\d*))/g,
    (_, escaped?: string, name?: string, digits: string = '') => {
      if (escaped) return literal(escaped);
      const length = digits.length > 1 && Number(digits.slice(0, 2)) <= groups ? 2 : 1;
      const group = name ? groupNames.get(name) : digits ? Number(digits.slice(0, length)) : undefined;
      if (group === undefined || group > groups) {
        throw invalid(
          `The replacement ${written} names no group of the regular expression.`,
          String.raw`Write a dollar sign as \\$, and a backslash as \\\\.`,
        );
      }
      if (group > MAX_GROUP) throw unsupported(`A group above $${MAX_GROUP} in a replacement`);
      return `\\${group}${digits.slice(length)}`;
    },
  );
}

function replaceAll(subject: string, pattern: Argument, replacement: Argument): string {
  return withRegex(subject, pattern, (input, source, regex) => {
    const written = replacement.isConstant() ? replacement.constant() : undefined;
    if (written === null) return 'NULL';
    // Right after a match, Java finds an empty one too, and RE2 does not.
    if (regex.canBeEmpty && regex.canConsume && written !== '' && !/^\^[^|]*$/.test(regex.source)) {
      throw unsupported('Replacing a regular expression that can match empty text', {
        hint: 'Use + instead of *, or start it with ^.',
      });
    }
    const special = fail`A replacement that differs from row to row may not hold $ or a backslash.`;
    const by =
      written === undefined
        ? choose(String.raw`regexp_matches(${replacement.sql}, '[$\\]')`, special, replacement.sql)
        : text(replacementFor(written, regex));
    return `regexp_replace(${input}, ${source}, ${by}, 'g')`;
  });
}

export function splitByRegex(subject: string, pattern: Argument, limit: number): string {
  return withRegex(subject, pattern, (input, source, regex) => {
    if (regex.source === '')
      return limit > 0 ? `list_slice(string_split(${input}, ''), 1, ${limit})` : `string_split(${input}, '')`;
    if (regex.canBeEmpty)
      throw unsupported('Splitting at a regular expression that can match empty text', {
        hint: 'Use + instead of *, and escape a | as \\\\|.',
      });
    const pieces = `string_split_regex(${input}, ${source})`;
    if (limit <= 0) return pieces;
    return share([pieces], (all) => {
      const first = (list: string) => `list_slice(${list}, 1, ${limit - 1})`;
      const used = mapList(
        `(${first(all)} || ${first(`regexp_extract_all(${input}, ${source})`)})`,
        (part) => `length(${part})`,
      );
      const rest = `substr(${input}, 1 + CAST(coalesce(list_sum(${used}), 0) AS BIGINT))`;
      return choose(`len(${all}) > ${limit}`, `list_append(${first(all)}, ${rest})`, all);
    });
  });
}

export const regex = [
  scalar(
    'like|ilike(text: string, pattern: string, escape?: string): boolean',
    'Whether text fits a pattern of % and _. ilike ignores case.',
    ({ name }, subject, pattern, escape?: Argument) =>
      like(subject.sql, pattern, name === 'ilike', escape?.constant() ?? undefined),
    { shownAs: ([a, b], name) => (name === 'like' ? `${a} LIKE ${b}` : `ilike(${a}, ${b})`) },
  ),
  scalar(
    'rlike|regexp|regexp_like(text: string, regex: string): boolean',
    'Whether a regular expression matches anywhere in text.',
    (_, subject, pattern) => rlike(subject.sql, pattern),
    { shownAs: (args, name) => `${name.toUpperCase()}(${args.join(', ')})` },
  ),
  scalar(
    'regexp_extract(text: string, regex: string, group: int = 1): string',
    'A group of the first match, or empty text.',
    (_, subject, pattern, group) =>
      withGroup(
        subject,
        pattern,
        group,
        (input, source, index) => `regexp_extract(${input}, ${source}, ${index})`,
      ),
  ),
  scalar(
    'regexp_extract_all(text: string, regex: string, group: int = 1): array<string>',
    'A group of every match.',
    (_, subject, pattern, group) =>
      withGroup(subject, pattern, group, (input, source, index) =>
        mapList(`regexp_extract_all(${input}, ${source}, ${index})`, (found) => `coalesce(${found}, '')`),
      ),
  ),
  scalar(
    'regexp_replace(text: string, regex: string, replacement: string, position: int = 1): string',
    'Replaces every match from a position on. $1 stands for the first group.',
    (_, { sql }, pattern, replacement, position) => {
      const start = position.constant();
      if (start === null || Number(start) < 1)
        throw invalid('The position for regexp_replace must be 1 or more.');
      if (start === '1') return replaceAll(sql, pattern, replacement);
      return `left(${sql}, ${start} - 1) || ${choose(`length(${sql}) < ${start}`, `''`, replaceAll(`substr(${sql}, ${start})`, pattern, replacement))}`;
    },
  ),
  scalar(
    'regexp_count(text: string, regex: string): int',
    'How many times a regular expression matches.',
    (_, { sql }, pattern) =>
      withRegex(sql, pattern, (input, source) => `len(regexp_extract_all(${input}, ${source}))`),
  ),
  scalar(
    'regexp_substr(text: string, regex: string): string',
    'The first match, or NULL.',
    (_, { sql }, pattern) =>
      withRegex(sql, pattern, (input, source) => `nullif(regexp_extract(${input}, ${source}), '')`),
  ),
  scalar(
    'regexp_instr(text: string, regex: string, group: int = 0): int',
    'Where the first match starts, from 1, or 0.',
    (_, { sql }, pattern) =>
      withRegex(sql, pattern, (input, source, { source: written }) => {
        const before = `regexp_extract(${input}, ${text(`^((?s:.*?))(?:${written})`)}, 1)`;
        return ifPresent(
          [input],
          choose(`regexp_matches(${input}, ${source})`, `${utf16Length(before)} + 1`, '0'),
        );
      }),
  ),
  scalar(
    'split(text: string, regex: string, limit: int = -1): array<string>',
    'The pieces between matches, at most limit of them if that is positive.',
    (_, { sql }, pattern, limit) =>
      limit.constant() === null ? 'NULL' : splitByRegex(sql, pattern, Number(limit.constant())),
  ),
];
