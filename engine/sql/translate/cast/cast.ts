import { type Span, unsupported } from '../../../core/errors.ts';
import { type DataType, isFloating, isNested, isNumeric, STRING, typeName } from '../../../core/types.ts';
import { intervalFamily, UNIT_SIZES } from '../../../duck/interval.ts';
import { text } from '../../../duck/quote.ts';
import { duckType } from '../../../duck/types.ts';
import { everyPart, isDatetime } from '../coercion.ts';
import { located } from '../scope.ts';
import { mapEntries, mapList, share } from '../share.ts';
import { amountOf, intervalFrom, smallestUnit } from '../time/intervals.ts';
import { localOf, toInstant } from '../time/zones.ts';
import {
  as,
  choose,
  fail,
  invalid,
  membersOf,
  nullOf,
  structValue,
  typed,
  type Value,
  zip,
} from '../value.ts';
import { fromText, plainLiteral } from './from-text.ts';
import { fromNumber, toNumber } from './numbers.ts';
import { toText } from './to-text.ts';
import { canBeVariant, canComeFromVariant, fromVariant, toVariant } from './variant.ts';

export interface CastOptions {
  readonly timeZone: string;
  /** Gives null for a value that does not convert. */
  readonly isTry?: boolean;
  readonly span?: Span;
  /** The column that the value is for, to name in an error. */
  readonly column?: string;
}

/** SQL that always works, or SQL that gives null for a value that does not convert. */
export type Conversion = { readonly sure: string } | { readonly attempt: string };

/** Spark's CAST, or TRY_CAST. */
export function cast(value: Value, to: DataType, options: CastOptions): Value {
  if (value.type === to || typeName(value.type) === typeName(to)) return value;
  return located(options.span, () => {
    if (!canCast(value.type, to))
      throw invalid(`${typeName(value.type)} cannot be cast to ${typeName(to)}.`, castHint(value.type, to));
    if (value.literal === null) return nullOf(to);
    // Not simply null, because raise_error has this type too.
    if (value.type.kind === 'void') return typed(value.sql, to);
    const sql =
      plainLiteral(value, to, options.timeZone) ??
      share([value.sql], (input) => convert({ ...value, sql: input }, to, options));
    return isNested(value.type) ? typed(sql, to) : { sql, type: to };
  });
}

export function canCast(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || to.kind === 'string' || typeName(from) === typeName(to)) return true;
  if (from.kind === 'variant') return canComeFromVariant(to);
  if (to.kind === 'variant') return canBeVariant(from, false);
  if (isNested(from) || isNested(to)) return everyPart(from, to, canCast) ?? false;
  if (from.kind === 'string') return to.kind !== 'void';
  const either = (a: (type: DataType) => boolean, b: (type: DataType) => boolean) =>
    (a(from) && b(to)) || (b(from) && a(to));
  const isExact = (type: DataType) => isNumeric(type) && type.kind !== 'float' && type.kind !== 'double';
  return (
    either(isNumeric, (type) => isNumeric(type) || type.kind === 'boolean' || type.kind === 'timestamp') ||
    either(isDatetime, isDatetime) ||
    either(isExact, (type) => type.kind === 'interval' && type.units !== undefined) ||
    (from.kind === 'interval' && intervalFamily(from) === intervalFamily(to))
  );
}

function castHint(from: DataType, to: DataType): string | undefined {
  if (to.kind === 'variant' && isNested(from)) return 'Use to_variant_object.';
  if (from.kind === 'date' && isNumeric(to)) return 'Use unix_date for the days since 1970.';
  if (isNumeric(from) && to.kind === 'date') return 'Use date_from_unix_date for days since 1970.';
  return from.kind === 'string' && isNested(to) ? 'Use from_json to read JSON text.' : undefined;
}

function convert(value: Value, to: DataType, options: CastOptions): string {
  if (value.type.kind === 'variant') return fromVariant(value.sql, to, options);
  if (to.kind === 'variant') return toVariant(value);
  if (isNested(to)) return convertNested(value, to, options);
  const conversion = convertAtom(value, to, options.timeZone);
  if ('sure' in conversion) return conversion.sure;
  if (options.isTry) return conversion.attempt;
  const shown = `left(${as(value.sql, STRING)}, 200)`;
  const target = typeName(to) + (options.column === undefined ? '' : ` for the column ${options.column}`);
  const error = fail`The value '${shown}' cannot be cast to ${text(target)}. Correct it, or use try_cast to get NULL instead.`;
  // No decimal is NaN or infinite, and for those Spark gives null.
  const isLost =
    isFloating(value.type) && to.kind === 'decimal' ? `isfinite(${value.sql})` : `${value.sql} IS NOT NULL`;
  return `coalesce(${conversion.attempt}, ${choose(isLost, error)})`;
}

function convertAtom(value: Value, to: DataType, timeZone: string): Conversion {
  if (to.kind === 'string') return { sure: toText(value, timeZone) };
  if (value.type.kind === 'string') {
    if (to.kind === 'interval')
      throw unsupported('A cast from text to an interval', {
        hint: 'Use an INTERVAL literal, make_dt_interval or make_ym_interval.',
      });
    return fromText(value.sql, to, timeZone);
  }
  if (isNumeric(to)) return toNumber(value, to);
  if (isNumeric(value.type)) return fromNumber(value, to);
  if (to.kind === 'interval') {
    const unit = smallestUnit(to);
    const size = unit === 'second' ? 1 : UNIT_SIZES[unit];
    return { sure: intervalFrom(`${amountOf(value)} // ${size} * ${size}`, to).sql };
  }
  const local = localOf(value, timeZone);
  return { sure: to.kind === 'timestamp' ? toInstant(local, timeZone) : as(local, to) };
}

function convertNested(value: Value, to: DataType, options: CastOptions): string {
  const from = value.type;
  const part = (type: DataType, target: DataType) => (sql: string) =>
    cast({ sql, type }, target, options).sql;
  if (from.kind === 'array' && to.kind === 'array') return mapList(value.sql, part(from.element, to.element));
  if (from.kind === 'map' && to.kind === 'map')
    return mapEntries(value.sql, part(from.key, to.key), part(from.value, to.value));
  const pairs = zip(membersOf(value), to.kind === 'struct' ? to.fields : []);
  const rebuilt = structValue(
    pairs.map(([[, member], { name, type }]) => [name, cast(member, type, options)]),
  );
  return choose(`${value.sql} IS NULL`, `CAST(NULL AS ${duckType(to)})`, rebuilt.sql);
}
