import { hasName } from '../../core/schema.ts';
import { isTrue } from '../../core/words.ts';
import { refuse } from '../python/values.ts';
import { createTable, insertRows, type Pairs, tableClauses, type Write } from './write.ts';

/** The writer's options that Delta also takes as settings. */
const SETTINGS = {
  mergeSchema: 'spark.databricks.delta.schema.autoMerge.enabled',
  partitionOverwriteMode: 'spark.sql.sources.partitionOverwriteMode',
  txnAppId: 'spark.databricks.delta.write.txnAppId',
  txnVersion: 'spark.databricks.delta.write.txnVersion',
  userMetadata: 'spark.databricks.delta.commitInfo.userMetadata',
};

const OTHER_OPTIONS =
  /^(delta\..*|path|overwriteSchema|replaceWhere|checkpointLocation|optimizeWrite|autoCompact|maxRecordsPerFile|compression|header|inferSchema)$/i;

export function writeDelta(write: Write): void {
  const { frame, table, mode, keys } = write;
  const { script, facts } = frame;
  for (const key of keys)
    if (!OTHER_OPTIONS.test(key) && !hasName(Object.keys(SETTINGS), key)) refuse(`The option ${key}`);
  const given = (pairs: Pairs): Pairs =>
    pairs.flatMap(([option, key]) =>
      write.option(option) === undefined ? [] : [[key, write.option(option) ?? '']],
    );
  const clauses = tableClauses(
    write,
    'delta',
    given(keys.filter((key) => key.startsWith('delta.')).map((key) => [key, key])),
  );
  const key = script.key(table);

  const replaces = mode === 'overwrite' && isTrue(write.option('overwriteSchema'));
  if ((replaces || mode === 'ignore') && !script.isFirstLoad) {
    script.emit(
      `CREATE ${replaces ? 'OR REPLACE TABLE' : 'TABLE IF NOT EXISTS'} ${table} ${clauses}\nAS ${frame.sql()}`,
      { pins: facts.pins },
    );
    if (replaces || !script.tables.has(key)) script.tables.set(key, { columns: facts.columns });
    return;
  }
  createTable(write, clauses);
  const where = mode === 'overwrite' ? write.option('replaceWhere') : undefined;
  if (isTrue(write.option('mergeSchema'))) script.tables.set(key, {});
  const head =
    where === undefined
      ? `INSERT ${mode === 'overwrite' ? 'OVERWRITE' : 'INTO'} ${table} BY NAME`
      : `INSERT INTO ${table} BY NAME REPLACE WHERE ${where}`;
  insertRows(frame, head, given(Object.entries(SETTINGS)));
}
