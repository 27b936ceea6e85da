import { HeadpondError, type Span } from './errors.ts';
import { type Field, type Schema, typeName } from './types.ts';

/** Names match without regard to case, as in Spark. */
export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function hasName(names: readonly string[], name: string): boolean {
  return names.some((other) => sameName(other, name));
}

/** In any order. */
export function sameNames(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((name) => hasName(b, name));
}

/** `id int, name string`, for people. */
export function schemaLine(schema: Schema): string {
  return schema.map(({ name, type }) => `${name} ${typeName(type)}`).join(', ');
}

/** Most code looks up each column in turn, so a wide schema is indexed. */
const WIDE = 50;
const indexes = new WeakMap<Schema, { readonly length: number; readonly places: Map<string, number> }>();

export function findField(schema: Schema, name: string): Field | undefined {
  if (schema.length < WIDE) return schema.find((f) => sameName(f.name, name));
  let index = indexes.get(schema);
  // A schema that is being built may have grown.
  if (index?.length !== schema.length) {
    const places = new Map(schema.map((f, i) => [f.name.toLowerCase(), i] as const).reverse());
    indexes.set(schema, (index = { length: schema.length, places }));
  }
  return schema[index.places.get(name.toLowerCase()) ?? -1];
}

/** The columns that `*` gives. */
export function visibleColumns(rows: {
  readonly schema: Schema;
  readonly hidden?: readonly string[];
}): Schema {
  return rows.schema.filter(({ name }) => !rows.hidden?.includes(name));
}

export function requireField(schema: Schema, name: string, span?: Span): Field {
  const found = findField(schema, name);
  if (found) return found;
  const shown = schema.filter((f) => !f.name.startsWith('_hp_'));
  throw new HeadpondError('invalid', `There is no column named ${name}.`, {
    hint: `The columns are ${shown.map((f) => f.name).join(', ')}.`,
    span,
  });
}

export function requireUniqueNames(schema: Schema, span?: Span): void {
  const repeated = schema.find((f, i) => schema.indexOf(findField(schema, f.name) ?? f) < i);
  if (!repeated) return;
  throw new HeadpondError('invalid', `The column name ${repeated.name} is used twice.`, {
    hint: 'Rename one with AS. Names that differ only in case count as the same.',
    span,
  });
}
