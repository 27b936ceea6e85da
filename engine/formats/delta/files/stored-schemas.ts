import { HeadpondError, required } from '../../../core/errors.ts';
import { findField } from '../../../core/schema.ts';
import type { DataType, Schema } from '../../../core/types.ts';
import { fileList } from '../../../duck/quote.ts';
import type { Job } from '../../../table/job.ts';
import { allFields, COLUMN_ID, mapFields } from '../metadata/fields.ts';
import { type Layout, physicalSchema } from '../metadata/layout.ts';

/** `columns` as each file names them. Files that agree get the same object. Footers are read only if need be. */
export async function storedSchemas(
  job: Job,
  layout: Layout,
  paths: readonly string[],
  columns: Schema,
): Promise<Schema[]> {
  const physical = physicalSchema(layout, columns);
  const needsAnchors = layout.hasDropped && allFields(columns).length > columns.length;
  if (layout.mapping !== 'id' && !needsAnchors) return paths.map(() => physical);

  const footers = await job.duck.rows<{ path: string; names: string }>(
    `SELECT file_name AS path, CAST(to_json(list([CAST(field_id AS VARCHAR), name])) AS VARCHAR) AS names
     FROM parquet_schema(${fileList([...new Set(paths)])}) GROUP BY file_name`,
  );
  const namesByPath = new Map(footers.map(({ path, names }) => [path.replaceAll('\\', '/'), names]));
  const schemas = new Map<string, Schema>();
  const result = [];
  for (const path of paths) {
    const names = required(namesByPath.get(path.replaceAll('\\', '/')), "a file's footer");
    let schema = schemas.get(names);
    if (!schema) {
      schema =
        layout.mapping === 'id'
          ? namedById(physical, new Map(JSON.parse(names) as [string, string][]), path)
          : physical;
      if (needsAnchors) {
        schema = anchored(
          schema,
          await job.duck.describe(`FROM read_parquet(${fileList([path])}, hive_partitioning = false)`),
        );
      }
      schemas.set(names, schema);
    }
    result.push(schema);
  }
  return result;
}

/** Under mapping by id a file may call its columns anything. */
function namedById(physical: Schema, names: ReadonlyMap<string | null, string>, path: string): Schema {
  if ([...names.keys()].every((id) => id === null)) {
    throw new HeadpondError('corrupt', `${path} has no field ids, and its table maps columns by id.`);
  }
  return mapFields(physical, (field) => {
    const id = field.metadata?.[COLUMN_ID];
    return typeof id === 'number' ? { ...field, name: names.get(String(id)) ?? `_hp_absent_${id}` } : field;
  });
}

/** DuckDB cannot read a struct through none of its stored fields, so such a struct also asks for a dropped one. */
function anchored(wanted: Schema, stored: Schema): Schema {
  const within = (type: DataType, found: DataType | undefined): DataType => {
    if (type.kind === 'array' && found?.kind === 'array')
      return { ...type, element: within(type.element, found.element) };
    if (type.kind === 'map' && found?.kind === 'map') {
      return { ...type, key: within(type.key, found.key), value: within(type.value, found.value) };
    }
    if (type.kind !== 'struct' || found?.kind !== 'struct') return type;
    const overlaps = type.fields.some(({ name }) => findField(found.fields, name));
    return {
      ...type,
      fields: overlaps ? anchored(type.fields, found.fields) : [...type.fields, ...found.fields.slice(0, 1)],
    };
  };
  return wanted.map((field) => ({ ...field, type: within(field.type, findField(stored, field.name)?.type) }));
}
