import { expect } from 'vitest';
import { testWorkspace } from '../support/workspace.ts';
import { readWithRust, sparkSession } from './support/engines.ts';

let tables = 0;

/** A workspace and a Spark session that know the table `t` at one location, or at one each. */
export async function engines(version: number) {
  const workspace = await testWorkspace();
  const spark = sparkSession('hudi');
  const database = `hudi_${process.pid}_${tables++}`;
  await spark.sql(
    `CREATE DATABASE ${database}`,
    `USE ${database}`,
    'SET hoodie.metadata.enable = false',
    `SET hoodie.write.table.version = ${version}`,
    'SET hoodie.write.auto.upgrade = false',
    'SET hoodie.spark.sql.insert.into.operation = upsert',
  );
  const location = `${workspace.folder}/t`;
  const ours = (query: string, from = 't') => workspace.sql(query.replace('FROM t', `FROM ${from}`));
  return {
    ...workspace,
    spark,
    location,
    attach: () => spark.sql(`CREATE TABLE t USING hudi LOCATION '${location}'`),
    /** The rows of a query on `t`, once all three readers have been seen to agree on them. */
    agreed: async (query: string, { rust = true } = {}) => {
      const rows = await ours(query);
      await spark.python('spark.read.format("hudi").load(args).createOrReplaceTempView("seen")', location);
      expect(await spark.sql(query.replace('FROM t', 'FROM seen')), 'Spark').toEqual(rows);
      if (rust)
        expect(await ours(query, `parquet.\`${await readWithRust('hudi', location)}\``), 'hudi-rs').toEqual(
          rows,
        );
      return rows.map((row) => Object.values(row));
    },
  };
}

export const create = (columns: string, location: string, type: string, version: number, more = '') =>
  `CREATE TABLE t (${columns}) USING hudi PARTITIONED BY (p) LOCATION '${location}'
   TBLPROPERTIES (type = '${type}', primaryKey = 'id', preCombineField = 'seq', hoodie.write.table.version = '${version}'${more})`;
export const COLUMNS = 'id INT, seq INT, v STRING, p STRING';
export const ROWS = 'SELECT id, seq, v, p FROM t ORDER BY id, p';
