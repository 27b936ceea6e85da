import { requireField } from '../../core/schema.ts';
import type { DataType, Schema } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { member } from '../../duck/reshape.ts';

/** Working columns. A slice is known by its place in the state's list of slices. */
export const SLICE = '_hp_slice';
/** A row's number in its base file. A row that only logs hold has a negative one. */
export const ROW = '_hp_position';
export const KEY = '_hp_key';
export const PARTITION = '_hp_partition';
export const ARRIVAL = '_hp_arrival';
/** Whether the record is a delete. */
export const GONE = '_hp_gone';
/** Whether it is a delete that wins whatever the ordering values are. */
export const FORCED = '_hp_forced';

export interface Value {
  readonly name: string;
  readonly sql: string;
  readonly type: DataType;
}

/** A field as Hudi's settings name it: `a.b` is a member of the struct `a`. */
export function fieldValue(schema: Schema, path: string, alias?: string): Value {
  const [head = path, ...rest] = path.split('.');
  const top = requireField(schema, head);
  return rest.reduce<Value>(
    (parent, step) => {
      const { name, type } = requireField(parent.type.kind === 'struct' ? parent.type.fields : [], step);
      return { name: path, sql: member(parent.sql, name), type };
    },
    { name: path, sql: `${alias ? `${alias}.` : ''}${ident(top.name)}`, type: top.type },
  );
}

export function fieldValues(schema: Schema, paths: readonly string[], alias?: string): string[] {
  return paths.map((path) => fieldValue(schema, path, alias).sql);
}

/** Looks a constant up by a zero-based index. */
export function lookup(values: readonly string[], index: string): string {
  return new Set(values).size === 1 ? String(values[0]) : `[${values.join(', ')}][${index} + 1]`;
}
