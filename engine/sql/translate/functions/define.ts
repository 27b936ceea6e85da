/**
 * A signature is what users read, and also what a call is checked against:
 * `substring|substr(text: string, start: int, length: int = 2147483647): string`. A parameter may be
 * `optional?` or `...repeated`, and may take one of several types, as in `string|binary`.
 */
import type { SortKey } from '../../syntax/tree.ts';
import type { Context } from '../context.ts';
import { typed, type Value } from '../value.ts';
import { resultType } from './signature.ts';

export interface Argument extends Value {
  /** The name of the column or field, if it is just that. */
  readonly name: string | undefined;
  isConstant(): boolean;
  /** Its value as text. Refuses an argument that differs from row to row. */
  constant(): string | null;
  /** For a lambda: how many parameters it has, and its body for given values of them. */
  readonly arity: number;
  apply(...parameters: Value[]): Value;
}

export interface Call {
  readonly name: string;
  readonly context: Context;
  readonly timeZone: string;
}

export interface AggregateCall extends Call {
  readonly isWindow: boolean;
  readonly isDistinct: boolean;
  readonly ignoresNulls: boolean;
  /** WITHIN GROUP. */
  readonly order: readonly (SortKey & { readonly value: Value })[];
  /** Runs one of DuckDB's aggregates with the call's DISTINCT, FILTER and OVER. Gives a name for the result. */
  collect(name: string, inputs: string, where?: string): string;
  /** A bit for each key, set where a grouping set leaves it out. With no keys, for all of them. */
  groupingId(keys: readonly Value[]): string;
}

export interface Options {
  /** Gives another value each time. */
  readonly volatile?: boolean;
  /** IGNORE NULLS, and WITHIN GROUP (ORDER BY …). */
  readonly takes?: readonly ('nulls' | 'order')[];
  /** The name of its result column, where that is not `name(arguments)`. */
  readonly shownAs?: (args: readonly string[], name: string) => string;
}

export interface Definition extends Options {
  readonly kind: 'scalar' | 'conditional' | 'generator' | 'aggregate' | 'window';
  readonly signature: string;
  readonly summary: string;
  readonly body: Body<AggregateCall>;
}

/** A body that gives bare SQL has the result type of its signature. */
type Body<C> = (call: C, ...args: Argument[]) => Value | string;

function definer<C extends Call>(kind: Definition['kind']) {
  return (signature: string, summary: string, body: Body<C>, options?: Options): Definition => ({
    kind,
    signature,
    summary,
    body: body as Body<Call>,
    ...options,
  });
}

/** The body may use an argument any number of times. */
export const scalar = definer<Call>('scalar');
/** Works out an argument only where it is needed, so the body must see to any sharing itself. */
export const conditional = definer<Call>('conditional');
/** The body gives an array of structs, each of which becomes a row. */
export const generator = definer<Call>('generator');
export const aggregate = definer<AggregateCall>('aggregate');
export const windowed = definer<AggregateCall>('window');

/** A scalar function that needs only its arguments' SQL. */
export function simple(
  signature: string,
  summary: string,
  body: (...args: string[]) => string,
  options?: Options,
): Definition {
  return scalar(signature, summary, (_, ...args) => body(...args.map(({ sql }) => sql)), options);
}

export function run(definition: Definition, call: Call, args: readonly Argument[]): Value {
  const result = definition.body(call as AggregateCall, ...args);
  // DuckDB forgets the type of many an expression that it can tell is null, so it is always stated.
  return typeof result === 'string' ? typed(result, resultType(definition)) : typed(result.sql, result.type);
}
