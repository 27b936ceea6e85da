import { expect, test } from 'vitest';
import { testWorkspace } from '../support/workspace.ts';
import { expectSameRows } from './support/compare.ts';
import { readWithRust, readWithSpark, sparkSession } from './support/engines.ts';

const REST = `1.50, DATE '2024-01-02', TIMESTAMP '2024-01-02 03:04:05.678901', named_struct('l', array('é')), map('k', 1)`;
const row = (id: number, ts: number, v: string, p = 'x') => `(${id}, ${ts}, '${v}', ${REST}, '${p}')`;
const WRITES = [
  `INSERT INTO $t VALUES ${row(1, 5, 'a')}, ${row(2, 5, 'b')}, ${row(3, 5, 'c', 'y')}`,
  `MERGE INTO $t t USING (SELECT * FROM VALUES ${row(1, 6, 'new')} v(id, ts, v, d, day, seen, s, m, p)) s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
  `UPDATE $t SET v = 'newer', ts = 7 WHERE id = 1`,
  'DELETE FROM $t WHERE id = 1',
  `INSERT INTO $t VALUES ${row(4, 1, 'd')}`,
  `INSERT OVERWRITE $t PARTITION (p = 'y') VALUES (3, 1, 'over', ${REST})`,
];

/** Spark prints no decimal's value, and writes an absent row as NULL or as the text `null`. */
function comparable(rows: any[]) {
  const image = (json: string | null) => {
    const { d: _decimal, ...rest } = JSON.parse(json ?? 'null') ?? {};
    return rest;
  };
  return rows
    .map(({ op, ts_ms, before, after }) => ({ op, ts_ms, before: image(before), after: image(after) }))
    .sort((a, b) => `${a.ts_ms}${a.op}${a.after.id}`.localeCompare(`${b.ts_ms}${b.op}${b.after.id}`));
}

test.each([
  ['Headpond', 'cow', 6, 'DATA_BEFORE_AFTER'],
  ['Headpond', 'cow', 9, 'DATA_BEFORE'],
  ['Headpond', 'cow', 6, 'OP_KEY_ONLY'],
  ['Headpond', 'mor', 9, 'DATA_BEFORE_AFTER'],
  ['Spark', 'cow', 6, 'DATA_BEFORE_AFTER'],
  ['Spark', 'mor', 9, 'OP_KEY_ONLY'],
])(
  'both engines give the same changes when %s writes %s, version %i, %s',
  async (writer, type, version, mode) => {
    const { sql, folder, engine, session } = await testWorkspace();
    const spark = sparkSession('hudi');
    const [location, name] = [`${folder}/t`, `t_${crypto.randomUUID().slice(0, 8)}`];
    const script = [
      `CREATE TABLE $t (id INT, ts INT, v STRING, d DECIMAL(9,2), day DATE, seen TIMESTAMP, s STRUCT<l: ARRAY<STRING>>, m MAP<STRING, INT>, p STRING)
      USING hudi PARTITIONED BY (p) LOCATION '${location}' TBLPROPERTIES (type = '${type}', primaryKey = 'id', preCombineField = 'ts',
      'hoodie.write.table.version' = '${version}', 'hoodie.table.cdc.enabled' = 'true', 'hoodie.table.cdc.supplemental.logging.mode' = '${mode}')`,
      ...WRITES,
    ].map((statement) => statement.replace('$t', name));
    if (writer === 'Headpond') await sql(script.join(';'));
    else {
      // Spark's plain insert into a small file writes no change log, and its own CDC query then fails.
      const settings = [
        'hoodie.spark.sql.insert.into.operation = upsert',
        'hoodie.metadata.enable = false',
        'hoodie.write.auto.upgrade = false',
        `hoodie.write.table.version = ${version}`,
      ];
      await spark.sql(...settings.map((setting) => `SET ${setting}`), ...script);
    }

    const commits = await session.withContext('', ({ job }) => engine.formats.hudi.history(job, location));
    const edges = commits
      .filter(({ changesRows }) => changesRows)
      .reverse()
      .map((commit) => commit.parameters.completionTime ?? commit.version);
    const query = (columns: string, format: string, range: string) =>
      `SELECT ${columns} FROM hudi_table_changes('${location}', '${format}', ${range})`;
    for (const [range, count] of [
      [`'earliest'`, 9],
      [`'${edges[1]}', '${edges[3]}'`, 2],
    ] as const) {
      const ours = comparable(await sql(query('*', 'cdc', range)));
      expect(ours).toEqual(comparable(await spark.sql(query('*', 'cdc', range))));
      expect(ours).toHaveLength(count);
    }
    for (const range of [`'${edges[0]}', '${edges[1]}'`, `'${edges[2]}'`]) {
      const rows = `${query('_hoodie_commit_time, id, v', 'latest_state', range)} ORDER BY id`;
      expect(await sql(rows)).toEqual(await spark.sql(rows));
    }
    if (writer === 'Headpond' && type === 'cow') {
      expect(
        await expectSameRows(await readWithRust('hudi', location), await readWithSpark('hudi', location)),
      ).toBe(3);
    }
  },
);
