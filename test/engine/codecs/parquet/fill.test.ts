import { expect, test } from 'vitest';
import { moveRecoded } from '../../../../engine/codecs/parquet/assemble.ts';
import { numberedText, repeatColumn, repeatedText } from '../../../../engine/codecs/parquet/fill.ts';
import { readFooter } from '../../../../engine/codecs/parquet/footer.ts';
import { ROW_GROUP, writeParquet } from '../../../../engine/duck/parquet.ts';
import { tempFolder, testJob } from '../../../support/job.ts';

test.each([
  ['snappy', 1],
  ['snappy', 2 * ROW_GROUP + 11],
  ['gzip', 1001],
  ['uncompressed', 10],
  ['zstd', 101],
] as const)('filled columns have their values and bounds: %s, %d rows', async (compression, count) => {
  const [folder, { duck }] = [await tempFolder(), await testJob()];
  const rows = `SELECT i, 'x' AS same, i::VARCHAR AS blank, 'x' AS counted, 'x' AS twin, md5(i::VARCHAR) AS id
    FROM range(${count}) t(i)`;
  await writeParquet(duck, rows, `${folder}/draft`, { compression });
  const counts = compression !== 'zstd';
  const fillings = new Map([
    ['same', repeatedText('größe=1')],
    ['blank', repeatedText('')],
    ['counted', counts ? numberedText('20250131093000123_7_') : undefined],
  ]);
  const footer = await readFooter(`${folder}/draft`);
  repeatColumn(footer, 'id', 'twin');
  await moveRecoded(`${folder}/draft`, footer, `${folder}/copy`, (_, [name = '']) => fillings.get(name));

  const copy = `read_parquet('${folder}/copy')`;
  const counted = counts ? `'20250131093000123_7_' || i` : `'x'`;
  const right = `same = 'größe=1' AND blank = '' AND counted = ${counted} AND twin = md5(i::VARCHAR) AND id = twin`;
  expect(await duck.row(`SELECT count_if(${right})::INT AS n FROM ${copy}`)).toEqual({ n: count });
  expect(
    await duck.rows(`SELECT stats_min_value AS min, stats_max_value AS max FROM parquet_metadata('${folder}/copy')
      WHERE path_in_schema = 'counted' ORDER BY row_group_id`),
  ).toEqual(
    await duck.rows(
      `SELECT min(counted) AS min, max(counted) AS max FROM ${copy} GROUP BY i // ${ROW_GROUP} ORDER BY i // ${ROW_GROUP}`,
    ),
  );
});
