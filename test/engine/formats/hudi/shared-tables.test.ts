import { existsSync, readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { columnList, text } from '../../../../engine/duck/quote.ts';
import { hudiFormat } from '../../../../engine/formats/hudi/index.ts';
import { testJob } from '../../../support/job.ts';
import { sharedTableNames, testSharedTable } from '../../../support/shared-tables.ts';

for (const name of sharedTableNames('hudi')) {
  testSharedTable(`${name} gives its rows, now and at each instant`, `hudi/${name}`, async (folder) => {
    const job = await testJob();
    const format = hudiFormat();
    const expectRows = async (file: string | undefined, version?: string) => {
      const snapshot = await format.open(job, `${folder}/table`, version ? { version } : undefined);
      const rows = (from: string) =>
        job.duck.rows(
          `SELECT CAST(r AS VARCHAR) FROM (SELECT ${columnList(snapshot.schema)} FROM ${from}) r ORDER BY 1`,
        );
      const expected = file ? await rows(`read_parquet(${text(file)}, hive_partitioning = false)`) : [];
      expect(await rows(`(${(await snapshot.scan(job)).sql})`)).toEqual(expected);
    };
    await expectRows(
      existsSync(`${folder}/expected/rows.parquet`) ? `${folder}/expected/rows.parquet` : undefined,
    );
    for (const file of existsSync(`${folder}/as-of`) ? readdirSync(`${folder}/as-of`) : []) {
      await expectRows(`${folder}/as-of/${file}`, file.replace('.parquet', ''));
    }
  });
}

testSharedTable('Lance base files are refused by name', 'refused/hudi-lance-base-files', async (folder) => {
  await expect(hudiFormat().open(await testJob(), `${folder}/table`)).rejects.toThrow(
    /LANCE.*not supported/i,
  );
});
