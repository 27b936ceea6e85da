import { HeadpondError } from '../../../core/errors.ts';
import { sameName } from '../../../core/schema.ts';

/** What defines a table, by each spelling that Spark SQL and Hudi's writers take. */
export const DEFINING = {
  type: ['type', 'hoodie.table.type', 'hoodie.datasource.write.table.type'],
  key: ['primaryKey', 'hoodie.table.recordkey.fields', 'hoodie.datasource.write.recordkey.field'],
  ordering: [
    'orderingFields',
    'preCombineField',
    'hoodie.table.ordering.fields',
    'hoodie.table.precombine.field',
    'hoodie.datasource.write.precombine.field',
  ],
  partitions: ['hoodie.table.partition.fields', 'hoodie.datasource.write.partitionpath.field'],
  version: ['hoodie.table.version', 'hoodie.write.table.version'],
  mergeMode: ['recordMergeMode', 'hoodie.record.merge.mode', 'hoodie.write.record.merge.mode'],
  payload: ['payloadClass', 'hoodie.compaction.payload.class', 'hoodie.datasource.write.payload.class'],
  keyGenerator: ['hoodie.table.keygenerator.class', 'hoodie.datasource.write.keygenerator.class'],
  hiveStyle: ['hoodie.datasource.write.hive_style_partitioning'],
  urlEncode: ['hoodie.datasource.write.partitionpath.urlencode'],
  metaFields: ['hoodie.populate.meta.fields'],
  changeLog: ['hoodie.table.cdc.enabled'],
  changeLogMode: ['hoodie.table.cdc.supplemental.logging.mode'],
} as const;

export function isDefining(key: string): boolean {
  return Object.values(DEFINING).some((names) => names.some((name) => sameName(name, key)));
}

/** Spark would keep `primary_key` as a property that means nothing, and the table would have no key. */
export function requireNoMisspelling(keys: readonly string[]): void {
  const letters = (name: string) => name.toLowerCase().replace(/[^a-z]|s$/g, '');
  for (const key of keys.filter((typed) => !isDefining(typed))) {
    const meant = Object.values(DEFINING)
      .flat()
      .find((name) => letters(name) === letters(key));
    if (meant)
      throw new HeadpondError('invalid', `Hudi has no property ${key}.`, { hint: `Did you mean ${meant}?` });
  }
}
