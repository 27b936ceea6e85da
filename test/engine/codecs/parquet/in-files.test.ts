import { readdir, rename } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { writeInFiles } from '../../../../engine/codecs/parquet/in-files.ts';
import { tempFolder, testJob } from '../../../support/job.ts';
import { testWorkspace } from '../../../support/workspace.ts';

const ROWS = 1_500_000;

test('every row is placed once, in whole files', async () => {
  const [{ duck }, folder] = [await testJob(), await tempFolder()];
  let placed = 0;
  const query = `SELECT range AS n, md5(range::VARCHAR) AS v FROM range(${ROWS})`;
  const counts = await writeInFiles(duck, query, { fileBytes: 1_000_000 }, ({ path, rows }) =>
    rename(path, `${folder}/${placed++}.parquet`).then(() => rows),
  );
  expect([counts.length > 2, counts.reduce((a, b) => a + b)]).toEqual([true, ROWS]);
  expect(
    await duck.row(
      `SELECT count(*)::INT AS n, count(DISTINCT n)::INT AS different FROM '${folder}/*.parquet'`,
    ),
  ).toEqual({ n: ROWS, different: ROWS });
});

test.for([
  `delta TBLPROPERTIES (delta.targetFileSize = 1048576)`,
  `hudi TBLPROPERTIES (primaryKey = 'id', hoodie.parquet.max.file.size = 16777216)`,
])('a load that fails at its last row leaves no file: %s', async (clauses) => {
  const { sql, folder } = await testWorkspace();
  await sql(`CREATE TABLE t (id BIGINT, v STRING) USING ${clauses}`);
  const rows = `SELECT id, if(id < ${ROWS - 1}, md5(string(id)), raise_error('the last row')) FROM range(${ROWS})`;
  await expect(sql(`INSERT INTO t ${rows}`)).rejects.toThrow('the last row');
  expect((await readdir(folder, { recursive: true })).filter((name) => name.endsWith('.parquet'))).toEqual(
    [],
  );
});
