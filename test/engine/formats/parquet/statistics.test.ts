import { expect, test } from 'vitest';
import { copyOptions, writeParquet } from '../../../../engine/duck/parquet.ts';
import { readFooter } from '../../../../engine/formats/parquet/footer.ts';
import { statisticsOf } from '../../../../engine/formats/parquet/statistics.ts';
import { testJob } from '../../../support/job.ts';

test.for([
  ['TINYINT', '5', '-128', '127'],
  ['BIGINT', '10', '9007199254740993', '-9223372036854775808'],
  ['DECIMAL(5,2)', '-1.5', '-10.25', '9'],
  ['DECIMAL(18,0)', '2', '10', '-3'],
  ['DECIMAL(38,18)', '-2.5', '12345678901234567890.000000000000000001', '-11'],
  ['FLOAT', '0.1', '-3', '1e30'],
  ['DOUBLE', '1e-300', '-0.0', '10'],
  ['DOUBLE', '1', 'nan', '2'],
  ['DOUBLE', '1', 'inf', '-inf'],
  ['VARCHAR', '😀', '\uFFFD', ''],
  ['VARCHAR', 'a', 'é'.repeat(200), 'b'],
  ['VARCHAR', 'a', 'x'.repeat(300), 'b'],
  ['DATE', '1969-12-31', '0001-01-01', '9999-12-31'],
  ['TIMESTAMP', '1969-12-31 23:59:59.5', '2024-01-01 00:00:00.000001', '2000-01-01'],
  ['TIMESTAMPTZ', '2024-01-01 05:30:00+05:30', '1900-01-01 00:00:00.25', '2024-01-01 00:00:01'],
])(
  "a footer's row groups give the statistics of the same rows in one, for %s: %s, %s, %s",
  async ([type, ...values]) => {
    const { duck } = await testJob();
    const path = duck.scratchPath();
    // One row group for each value, and one of nulls.
    const value = `CAST([${values.map((each) => `'${each}'`).join()}][range // 2048 + 1] AS ${type})`;
    const query = `SELECT {c: ${value}} AS s FROM range(8192)`;
    await duck.run(`COPY (${query}) TO '${path}' (${copyOptions({})}, ROW_GROUP_SIZE 2048)`);
    const { columns, rows } = await writeParquet(duck, query, duck.scratchPath());
    const found = statisticsOf(await readFooter(path));
    const exact = (bound?: string) =>
      bound !== undefined && /FLOAT|DOUBLE/.test(type)
        ? (type === 'FLOAT' ? Math.fround : Number)(Number(bound.replace(/inf$/, 'Infinity')))
        : bound?.replace('+00', '');
    const comparable = ({ path: names, min, max, nulls, hasNaN }: (typeof columns)[number]) =>
      hasNaN ? [names, undefined, undefined, nulls] : [names, exact(min), exact(max), nulls];
    expect(await duck.rows(`SELECT num_row_groups FROM parquet_file_metadata('${path}')`)).toEqual([
      { num_row_groups: 4n },
    ]);
    expect([found.rows, found.columns.map(comparable)]).toEqual([rows, columns.map(comparable)]);
  },
);
