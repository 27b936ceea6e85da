import type { Field, Schema } from '../core/types.ts';
import type { Relation } from '../duck/relation.ts';

/** A result's columns go by position, because their names may repeat or be `rowid`. */
export function slot(position: number): string {
  return `c${position}`;
}

/** A relation as a FROM item whose columns are slots. */
export function slotted({ sql, schema }: Relation): string {
  return `(${sql}) AS slots${schema.length > 0 ? `(${schema.map((_, i) => slot(i)).join(', ')})` : ''}`;
}

/** One expression for each column, in the relation's order. */
export function selectEach(relation: Relation, each: (sql: string, field: Field) => string): string {
  const columns = relation.schema.map((field, i) => `${each(slot(i), field)} AS ${slot(i)}`);
  return `SELECT ${columns.join(', ') || 'NULL'} FROM ${slotted(relation)}`;
}

/** For keys and files, where a repeated name would lose a column: the second `id` becomes `id_1`. */
export function distinctNames(schema: Schema): Schema {
  const given = new Set(schema.map(({ name }) => name.toLowerCase()));
  const used = new Set<string>();
  return schema.map((field) => {
    let { name } = field;
    const isTaken = () =>
      used.has(name.toLowerCase()) || (name !== field.name && given.has(name.toLowerCase()));
    for (let n = 1; isTaken(); n++) name = `${field.name}_${n}`;
    used.add(name.toLowerCase());
    return { ...field, name };
  });
}
