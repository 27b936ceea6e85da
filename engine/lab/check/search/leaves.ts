import { BOOLEAN, type DataType, type Field, type Schema } from '../../../core/types.ts';
import { ident } from '../../../duck/quote.ts';
import { member } from '../../../duck/reshape.ts';
import { quotePath } from '../../../sql/syntax/names.ts';

/** A column of the events, or a field inside one. A struct is a leaf too: a boolean that says whether it is there. */
export interface Leaf {
  readonly index: number;
  readonly path: readonly string[];
  /** The last part of `path`. */
  readonly name: string;
  readonly type: DataType;
  readonly isStruct: boolean;
  /** As Spark SQL. */
  readonly text: string;
  /** DuckDB SQL for it, over the events' own columns. */
  readonly sql: string;
  /** Its name in a working table of leaves. */
  readonly column: string;
}

export function leavesOf(schema: Schema): Leaf[] {
  const within = (
    { name, type }: Field,
    parent: readonly string[],
    sql: string,
  ): Omit<Leaf, 'index' | 'column'>[] => {
    const path = [...parent, name];
    const common = { path, name, text: quotePath(path) };
    if (type.kind !== 'struct') return [{ ...common, type, isStruct: false, sql }];
    return [
      { ...common, type: BOOLEAN, isStruct: true, sql: `nullif(${sql} IS NOT NULL, false)` },
      ...type.fields.flatMap((inner) => within(inner, path, member(sql, inner.name))),
    ];
  };
  return schema
    .flatMap((column) => within(column, [], ident(column.name)))
    .map((leaf, index) => ({ ...leaf, index, column: `l${index}` }));
}

/** A select list that puts the leaves together again as the schema's columns. */
export function assembled(
  schema: Schema,
  leaves: readonly Leaf[],
  sqlOf = (leaf: Leaf) => leaf.column,
): string {
  const rest = leaves.map(sqlOf);
  const next = (type: DataType): string => {
    const sql = rest.shift() ?? 'NULL';
    if (type.kind !== 'struct') return sql;
    const members = type.fields.map((inner) => `${ident(inner.name)} := ${next(inner.type)}`);
    return `CASE WHEN ${sql} THEN struct_pack(${members.join(', ')}) END`;
  };
  return schema.map(({ name, type }) => `${next(type)} AS ${ident(name)}`).join(', ');
}
