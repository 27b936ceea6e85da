import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import {
  type DataType,
  DOUBLE,
  decimalOf,
  isNested,
  isNumeric,
  sameType,
  STRING,
  TIMESTAMP_NTZ,
  typeName,
} from '../core/types.ts';
import { raise } from '../duck/errors.ts';
import { ident, text } from '../duck/quote.ts';
import { member } from '../duck/reshape.ts';
import { typedNull } from '../duck/types.ts';
import type { Fitting } from '../table/apply/layout.ts';
import type { Job } from '../table/job.ts';
import { type Evolution, evolutionOf, evolve } from './evolve.ts';
import { isDatetime } from './translate/coercion.ts';
import { cast, type Typed } from './translate/index.ts';

/**
 * How ingested rows go into a table. Unlike INSERT, which cuts 2.9 down to 2 as Spark does, it keeps every
 * value whole or fails. `evolution` overrides what the table's format and the settings allow.
 */
export function fittingOf(job: Job, evolution?: Partial<Evolution>): Fitting {
  return {
    evolve: (snapshot, incoming) =>
      evolve(job, snapshot, incoming, { ...evolutionOf(job, snapshot), ...evolution }),
    convert: (sql, type, to) => converted({ sql, type }, to.type, to.name, job.timeZone),
  };
}

function converted(value: Typed, to: DataType, path: string, timeZone: string, depth = 0): string {
  const { sql, type: from } = value;
  if (typeName(from) === typeName(to)) return sql;
  if (from.kind === 'void') return typedNull(to);
  const item = `_hp_fit${depth}`;
  const inner = (part: string, a: DataType, b: DataType, step: string) =>
    converted({ sql: part, type: a }, b, `${path}.${step}`, timeZone, depth + 1);

  if (from.kind === 'array' && to.kind === 'array') {
    return `list_transform(${sql}, lambda ${item}: ${inner(item, from.element, to.element, 'element')})`;
  }
  if (from.kind === 'map' && to.kind === 'map') {
    const [key, entry] = (['key', 'value'] as const).map((side) =>
      inner(member(item, side), from[side], to[side], side),
    );
    return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: {'key': ${key}, 'value': ${entry}}))`;
  }
  if (
    from.kind === 'struct' &&
    to.kind === 'struct' &&
    from.fields.every(({ name }) => findField(to.fields, name))
  ) {
    const members = to.fields.map(({ name, type }) => {
      const source = findField(from.fields, name);
      return `${ident(name)} := ${source ? inner(member(sql, source.name), source.type, type, name) : typedNull(type)}`;
    });
    return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${members.join(', ')}) END`;
  }
  if (!isConvertible(from, to)) {
    throw new HeadpondError(
      'invalid',
      `The column ${path} is ${typeName(to)}, and cannot take ${typeName(from)}.`,
      {
        hint: `Convert it with ${to.kind === 'variant' ? 'parse_json or to_variant_object' : 'CAST'} in the source.`,
      },
    );
  }
  return convertedLeaf(value, to, path, timeZone);
}

function isConvertible(from: DataType, to: DataType): boolean {
  if ([from, to].some((type) => isNested(type) || type.kind === 'variant')) return false;
  return (
    from.kind === 'string' ||
    to.kind === 'string' ||
    (isNumeric(from) && isNumeric(to)) ||
    (isDatetime(from) && isDatetime(to))
  );
}

function convertedLeaf(value: Typed, to: DataType, path: string, timeZone: string): string {
  const as = (typed: Typed, ...types: DataType[]) =>
    types.reduce(
      (last, type) => (sameType(last.type, type) ? last : cast(last, type, { timeZone, isTry: true })),
      typed,
    );
  const result = as(value, to);
  if (to.kind === 'string') return result.sql;

  // A value is whole if it compares equal in a type that holds both it and the result.
  const common = value.type.kind === 'string' ? finerThan(to) : value.type;
  // A float is taken at its printed value, so that 0.1 fits.
  const back =
    to.kind === 'float' && common.kind === 'double' ? as(result, STRING, common) : as(result, common);
  const isWhole = `${back.sql} = ${as(value, common).sql}`;
  const message = `concat('The value ', ${as(value, STRING).sql}, ${text(` does not fit the column ${path}, which is ${typeName(to)}. Widen the column, or CAST the value in the source.`)})`;
  const isFit = common === to ? `${result.sql} IS NOT NULL` : isWhole;
  return `CASE WHEN ${value.sql} IS NULL OR ${isFit} THEN ${result.sql} ELSE ${raise('bad-data', message)} END`;
}

/** For text: a type that keeps what a cast to `type` would round away. */
function finerThan(type: DataType): DataType {
  if (type.kind === 'decimal') return decimalOf(38, 38 - type.precision + type.scale);
  if (type.kind === 'float') return DOUBLE;
  return type.kind === 'date' ? TIMESTAMP_NTZ : type;
}
