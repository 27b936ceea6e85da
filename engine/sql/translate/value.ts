import { HeadpondError, type Span, unsupported } from '../../core/errors.ts';
import { findField } from '../../core/schema.ts';
import { BOOLEAN, type DataType, INT, STRING, structOf, field } from '../../core/types.ts';
import { raise } from '../../duck/errors.ts';
import { ident, text } from '../../duck/quote.ts';
import { member } from '../../duck/reshape.ts';
import { duckType, typedNull } from '../../duck/types.ts';
import type { Typed } from './environment.ts';

export interface Value extends Typed {
  /** The text of a literal, which some of Spark's rules treat specially. Null for NULL. */
  readonly literal?: string | null;
  /** Set for a CHAR(n) column as it stands. */
  readonly width?: number;
}

export const NAN = `CAST('nan' AS DOUBLE)`;

export function invalid(message: string, hint?: string): HeadpondError {
  return new HeadpondError('invalid', message, { hint });
}

/** For a fault in one part of what is being translated. */
export function invalidAt(span: Span | undefined, message: string, hint?: string): HeadpondError {
  return new HeadpondError('invalid', message, { hint, span });
}

/** SQL that fails the query. The template's values are SQL, and show as text. */
export function fail(words: TemplateStringsArray, ...values: string[]): string {
  const parts = words.flatMap((word, i) => [text(word), ...values.slice(i, i + 1)]);
  return raise('bad-data', parts.join(', '));
}

/** `attempt`, or `error` where that is null although `input` is not. */
export function orFail(attempt: string, input: string, error: string): string {
  return `coalesce(${attempt}, ${ifPresent([input], error)})`;
}

/** DuckDB's own cast, for where it is known to be exact. */
export function as(sql: string, type: DataType): string {
  return `CAST(${sql} AS ${duckType(type)})`;
}

export function typed(sql: string, type: DataType): Value {
  return { sql: as(sql, type), type };
}

export function truth(sql: string): Value {
  return { sql: `(${sql})`, type: BOOLEAN };
}

export function nullOf(type: DataType): Value {
  return { sql: typedNull(type), type, literal: null };
}

export function textValue(literal: string): Value {
  return { sql: text(literal), type: STRING, literal };
}

export function intValue(value: number): Value {
  return { sql: value < 0 ? as(String(value), INT) : String(value), type: INT, literal: String(value) };
}

export function choose(condition: string, then: string, otherwise?: string): string {
  return `CASE WHEN ${condition} THEN ${then}${otherwise === undefined ? '' : ` ELSE ${otherwise}`} END`;
}

/** Null when any of `inputs` is. */
export function ifPresent(inputs: readonly string[], sql: string): string {
  return choose(inputs.map((input) => `${input} IS NOT NULL`).join(' AND '), sql);
}

export function structValue(members: readonly (readonly [name: string, value: Typed])[]): Value {
  const fields = members.map(([name, { type }]) => field(name, type));
  if (fields.length === 0 || fields.some(({ name }) => name === '')) {
    throw unsupported('A struct with no fields, or with an unnamed one,');
  }
  const repeated = fields.find((f) => findField(fields, f.name) !== f);
  if (repeated)
    throw unsupported(`A struct with two fields named ${repeated.name}`, { hint: 'Rename one with AS.' });
  const pairs = members.map(([name, { sql }]) => `${ident(name)} := ${sql}`);
  return { sql: `struct_pack(${pairs.join(', ')})`, type: structOf(fields) };
}

/** The fields of a struct. Any other type has none. */
export function membersOf({ sql, type }: Typed): [name: string, value: Value][] {
  if (type.kind !== 'struct') return [];
  return type.fields.map((f) => [f.name, { sql: member(sql, f.name), type: f.type }]);
}

export function hasPart(type: DataType, test: (part: DataType) => boolean): boolean {
  if (test(type)) return true;
  if (type.kind === 'array') return hasPart(type.element, test);
  if (type.kind === 'map') return hasPart(type.key, test) || hasPart(type.value, test);
  return type.kind === 'struct' && type.fields.some((f) => hasPart(f.type, test));
}

/** Pairs up two lists, as far as the shorter goes. */
export function zip<A, B>(a: readonly A[], b: readonly B[]): [A, B][] {
  return a.slice(0, b.length).map((item, i) => [item, b[i] as B]);
}
