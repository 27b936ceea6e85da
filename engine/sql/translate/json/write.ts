import { unsupported } from '../../../core/errors.ts';
import { isFloating, isIntegral, TIMESTAMP, typeName } from '../../../core/types.ts';
import { text } from '../../../duck/quote.ts';
import { cast } from '../cast/cast.ts';
import { joinEach, toText } from '../cast/to-text.ts';
import { isDatetime } from '../coercion.ts';
import { share } from '../share.ts';
import { formatTime } from '../time/format.ts';
import { choose, ifPresent, membersOf, type Value } from '../value.ts';
import { type JsonOptions, patternFor } from './read.ts';

const PATTERNS: Record<string, string> = {
  date: 'yyyy-MM-dd',
  timestamp: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
  timestamp_ntz: "yyyy-MM-dd'T'HH:mm:ss.SSS",
};

const quoted = (sql: string) => `CAST(to_json(${sql}) AS VARCHAR)`;

/** A value as JSON text, or null for null. */
export function writeJson({ sql: given, type }: Value, options: JsonOptions): string {
  const orNull = (part: Value) => `coalesce(${writeJson(part, options)}, 'null')`;
  return share([given], (sql) => {
    const value = { sql, type };
    const plain = () => toText(value, options.timeZone);
    if (isFloating(type))
      return share([plain()], (number) => choose(`isfinite(${sql})`, number, quoted(number)));
    if (isDatetime(type)) {
      const timeZone = type.kind === 'timestamp' ? options.timeZone : 'UTC';
      return quoted(
        formatTime(
          cast(value, TIMESTAMP, { timeZone }).sql,
          patternFor(type, options) ?? PATTERNS[type.kind] ?? '',
          timeZone,
        ),
      );
    }
    switch (type.kind) {
      case 'string':
      case 'interval':
        return quoted(plain());
      case 'binary':
        return quoted(`to_base64(${sql})`);
      case 'decimal':
        return type.scale > 6 ? share([plain()], (number) => tinyDecimal(number, type.scale)) : plain();
      case 'array':
        return `('[' || ${joinEach(sql, `','`, (item) => orNull({ sql: item, type: type.element }))} || ']')`;
      case 'map': {
        if (type.key.kind !== 'string' && !isIntegral(type.key))
          throw unsupported(`Writing a map with ${typeName(type.key)} keys as JSON`);
        const entry = (e: string) =>
          `${quoted(`CAST(${e}.key AS VARCHAR)`)} || ':' || ${orNull({ sql: `${e}.value`, type: type.value })}`;
        return `('{' || ${joinEach(`map_entries(${sql})`, `','`, entry)} || '}')`;
      }
      case 'struct': {
        const keepsNulls = options.ignoreNullFields?.toLowerCase() === 'false';
        const pairs = membersOf(value).map(
          ([name, part]) =>
            `${text(`${JSON.stringify(name)}:`)} || ${keepsNulls ? orNull(part) : writeJson(part, options)}`,
        );
        return ifPresent([sql], `'{' || concat_ws(',', ${pairs.join(', ')}) || '}'`);
      }
      default:
        return plain();
    }
  });
}

/** Java writes a decimal below a millionth with an exponent. */
function tinyDecimal(number: string, scale: number): string {
  const digits = `coalesce(nullif(ltrim(${number}, '-0.'), ''), '0')`;
  const mantissa = String.raw`regexp_replace(${digits}, '^(\d)(\d)', '\1.\2')`;
  const scientific = `regexp_extract(${number}, '^-?') || ${mantissa} || 'E' || (length(${digits}) - ${scale + 1})`;
  return choose(String.raw`regexp_matches(${number}, '^-?0\.0{6}')`, scientific, number);
}
