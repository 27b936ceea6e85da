import { expect } from 'vitest';
import { readParquet } from '../../../../engine/duck/parquet.ts';
import { testJob } from '../../../support/job.ts';
import { sharedTableNames, testSharedTable } from '../../../support/shared-tables.ts';
import { newFormat } from './support.ts';

for (const name of sharedTableNames('delta')) {
  testSharedTable(`reads ${name}`, `delta/${name}`, async (folder) => {
    const job = await testJob();
    const { sql, schema } = await (await newFormat().open(job, `${folder}/table`)).scan(job);
    const files = (await job.storage.walk(`${folder}/expected`))
      .map(({ location }) => location)
      .filter((file) => file.endsWith('.parquet'));
    const columns = await job.duck.describe(`FROM read_parquet('${files[0]}', hive_partitioning = false)`);
    expect(schema.map((f) => f.name).sort()).toEqual(columns.map((f) => f.name).sort());
    const rows = (query: string) =>
      job.duck.rows(`SELECT CAST(r AS VARCHAR) AS row FROM (${query}) r ORDER BY 1`);
    expect(await rows(sql)).toEqual(await rows(readParquet(files, schema, job)));
  });
}

for (const [name, cause] of [
  ['deltalog-invalid-protocol-version', /protocol reader version 99/],
  ['deltalog-state-reconstruction-without-metadata', /has no metadata/],
  ['versions-not-contiguous', /not contiguous: commit 1 is missing/],
] as const) {
  testSharedTable(`refuses ${name}`, `refused/${name}`, async (folder) => {
    await expect(newFormat().open(await testJob(), `${folder}/table`)).rejects.toThrow(cause);
  });
}
