import { findField } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import { duckType } from '../../../duck/types.ts';
import { fieldValue, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import type { TableConfig } from '../config/table-config.ts';
import { bareKeyField } from '../keys/record-key.ts';

/** Every field that a merge, or some reader of a log, may order a key's versions by. */
export function addressedOrdering({ merge, ordering }: TableConfig): string[] {
  return [...new Set([...merge.ordering, ...ordering])];
}

/**
 * SQL for a merged record's address, which casts to `addressType`. `o0, o1…` are its values of `addressedOrdering`,
 * so that a write need not read them again.
 */
export function addressOf(config: TableConfig, schema: Schema): string {
  const key = bareKeyField(config, schema)?.sql ?? KEY;
  const ordering = addressedOrdering(config).map(
    (name, i) =>
      `, o${i}: ${findField(schema, name.replace(/\..*/, '')) ? fieldValue(schema, name).sql : 'NULL'}`,
  );
  return `{slice: ${SLICE}, "row": ${ROW}, "key": ${key}, partition: ${PARTITION}${ordering.join('')}}`;
}

export function addressType(config: TableConfig, schema: Schema): string {
  const ordering = addressedOrdering(config).map(
    (name, i) => `, o${i} ${duckType(fieldValue(schema, name).type)}`,
  );
  return `STRUCT(slice INTEGER, "row" BIGINT, "key" VARCHAR, partition VARCHAR${ordering.join('')})`;
}
