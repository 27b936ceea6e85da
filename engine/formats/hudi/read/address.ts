import type { Schema } from '../../../core/types.ts';
import { duckType } from '../../../duck/types.ts';
import { fieldValue, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import type { TableConfig } from '../config/table-config.ts';
import { bareKeyField } from '../keys/record-key.ts';

/** Every field that some reader of a log may order a key's versions by. */
export function logOrdering({ mergeOnRead, merge, ordering }: TableConfig): string[] {
  return mergeOnRead ? [...new Set([...merge.ordering, ...ordering])] : [];
}

/**
 * SQL for a merged record's address, which casts to `addressType`. `o0, o1…` are its values of `logOrdering`,
 * so that a write need not read them again.
 */
export function addressOf(config: TableConfig, schema: Schema): string {
  const key = bareKeyField(config, schema)?.sql ?? KEY;
  const ordering = logOrdering(config).map(
    (name, i) => `, o${i}: ${schema.length > 0 ? fieldValue(schema, name).sql : 'NULL'}`,
  );
  return `{slice: ${SLICE}, "row": ${ROW}, "key": ${key}, partition: ${PARTITION}${ordering.join('')}}`;
}

export function addressType(config: TableConfig, schema: Schema): string {
  const ordering = logOrdering(config).map((name, i) => `, o${i} ${duckType(fieldValue(schema, name).type)}`);
  return `STRUCT(slice INTEGER, "row" BIGINT, "key" VARCHAR, partition VARCHAR${ordering.join('')})`;
}
