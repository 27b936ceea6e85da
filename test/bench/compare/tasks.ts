/** The same work, in each side's own words. */
import { basename } from 'node:path';
import { fileList, text } from '../../../engine/duck/quote.ts';
import { type Format, options, type Side } from './options.ts';

export interface Task {
  readonly action: 'load' | 'apply' | 'scan';
  readonly format: Format;
  readonly table: string;
  /** The Parquet file of rows to load, or of changes to apply. */
  readonly source?: string;
  /** The table takes changes as deletion vectors or Hudi logs. */
  readonly logs?: boolean;
  /** The lowest key among the changes, as SQL. */
  readonly lowest?: string;
  /** Batches that the side applies first, untimed. */
  readonly earlier?: readonly Pick<Task, 'source' | 'lowest'>[];
  /** What the floor reads and writes again. */
  readonly files?: readonly string[];
  /** Headpond forgets what it has cached first. */
  readonly reopen?: boolean;
}

/** Reads every column. */
export const scanOf = (
  table: string,
) => `SELECT city, count(*) AS n, sum(qty) AS qty, sum(seq) AS seq, max(id) AS id,
  max(name) AS name, sum(amount) AS amount, max(score) AS score, count(CASE WHEN flag THEN 1 END) AS flags,
  max(day) AS day, max(seen) AS seen FROM ${table} GROUP BY city ORDER BY city`;

export const byPath = ({ format, table }: Pick<Task, 'format' | 'table'>) => `${format}.\`${table}\``;

/** Spark writes the same kind of Hudi table as Headpond: version 6, Snappy, and no metadata table. */
const SPARK_HUDI_SETTINGS = [
  'metadata.enable = false',
  'write.table.version = 6',
  'write.auto.upgrade = false',
  'parquet.compression.codec = snappy',
  'embed.timeline.server = false',
].map((setting) => `SET hoodie.${setting}`);

/** Requests for a side's worker. Only the last one's time counts. */
export function requestsFor(side: Side, { earlier = [], ...task }: Task): object[] {
  if (earlier.length > 0)
    return [...earlier, {}].flatMap((batch) => requestsFor(side, { ...task, ...batch }));
  if (side === 'delta-rs') return [{ ...task, query: scanOf('t') }];
  if (side === 'floor')
    return [{ statements: task.files!.map((file, i) => rewrite(file, `${task.table}.${i}`)) }];
  if (side === 'headpond') return [{ statements: [headpondStatement(task)], reopen: task.reopen }];
  if (task.format === 'delta')
    return [{ statements: [statement(task, byPath(task), ` AND t.id >= ${task.lowest}`)] }];
  const name = basename(task.table);
  const register = `CREATE TABLE IF NOT EXISTS ${name} USING hudi LOCATION '${task.table}'`;
  return [
    { statements: [...SPARK_HUDI_SETTINGS, ...(task.action === 'load' ? [] : [register])] },
    { statements: [statement(task, name)] },
  ];
}

export function headpondStatement(task: Task) {
  if (task.action !== 'apply' || options.merge) return statement(task, byPath(task));
  return `APPLY CHANGES INTO ${byPath(task)} FROM parquet.\`${task.source}\`
    KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS * EXCEPT (op)`;
}

function statement({ action, format, table, source, logs = false }: Task, target: string, bound = '') {
  if (action === 'scan') return scanOf(target);
  if (action === 'apply') {
    // On merge-on-read, Spark drops the changes whose condition reads the stored row. The ordering field decides there.
    const isNewer = format === 'hudi' && logs ? '' : ' AND s.seq >= t.seq';
    // Hudi tries the UPDATE before the DELETE, whatever their order, so their conditions must not overlap.
    return `MERGE INTO ${target} t USING (SELECT * FROM parquet.\`${source}\`) s ON t.id = s.id${bound}
      WHEN MATCHED AND s.op = 'D'${isNewer} THEN DELETE
      WHEN MATCHED AND s.op <> 'D'${isNewer} THEN UPDATE SET *
      WHEN NOT MATCHED AND s.op <> 'D' THEN INSERT *`;
  }
  const properties =
    format === 'delta'
      ? `'delta.enableDeletionVectors' = '${logs}'`
      : `type = '${logs ? 'mor' : 'cow'}', primaryKey = 'id', preCombineField = 'seq'`;
  return `CREATE TABLE ${basename(table)} USING ${format} LOCATION '${table}' TBLPROPERTIES (${properties})
    AS SELECT * FROM parquet.\`${source}\``;
}

/** With Headpond's writer settings, which are faster than DuckDB's defaults. */
const rewrite = (
  file: string,
  target: string,
) => `COPY (FROM read_parquet(${fileList([file])})) TO ${text(target)}
  (FORMAT parquet, DICTIONARY_SIZE_LIMIT 2048, WRITE_BLOOM_FILTER false)`;
