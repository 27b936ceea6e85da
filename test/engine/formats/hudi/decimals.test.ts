import { expect, test } from 'vitest';
import { writeParquet } from '../../../../engine/duck/parquet.ts';
import { hudiDecimals } from '../../../../engine/formats/hudi/write/decimals.ts';
import { moveRecoded } from '../../../../engine/codecs/parquet/assemble.ts';
import { readFooter } from '../../../../engine/codecs/parquet/footer.ts';
import { tempFolder, testJob } from '../../../support/job.ts';

test.each([
  ['snappy', 130_000],
  ['gzip', 3000],
  ['uncompressed', 3],
  ['snappy', 0],
] as const)('decimals keep their values in Hudi’s widths: %s, %i rows', async (compression, count) => {
  const [{ duck }, folder] = [await testJob(), await tempFolder()];
  const rows = `SELECT i, ((i % 7 - 3) * 1.25)::DECIMAL(3,2) AS few, nullif(i * 7 - 9999, -9992)::DECIMAL(7,0) AS small,
    (i * -12345.67)::DECIMAL(15,4) AS medium, ((i - 1) * 1234567890123456.789)::DECIMAL(25,3) AS large, NULL::DECIMAL(38,1) AS blank,
    [{d: (-i)::DECIMAL(10,2)}, NULL] AS deep, i::VARCHAR AS note FROM range(${count}) t(i)`;
  await writeParquet(duck, rows, `${folder}/draft`, { compression, keyValues: { k: 'v' } });
  await moveRecoded(`${folder}/draft`, await readFooter(`${folder}/draft`), `${folder}/copy`, hudiDecimals);

  const copy = `read_parquet('${folder}/copy')`;
  expect(await duck.rows(`(${rows}) EXCEPT ALL FROM ${copy} LIMIT 1`)).toEqual([]);
  // The filter goes by the recoded bounds.
  expect(await duck.rows(`SELECT count(*) AS n FROM ${copy} WHERE medium <= 0`)).toEqual([
    { n: BigInt(count) },
  ]);
  const widths = await duck.rows(
    `SELECT type_length::INT AS n FROM parquet_schema('${folder}/copy') WHERE converted_type = 'DECIMAL'`,
  );
  expect(widths.map(({ n }) => n)).toEqual([2, 4, 7, 11, 16, 5]);
});
