import { expect, test } from 'vitest';
import { write } from '../../../engine/table/write.ts';
import { testWorkspace } from '../../support/workspace.ts';

test('a writer whose files are vacuumed under it plans again on the newer snapshot', async () => {
  const { sql, tuples, engine, session, folder } = await testWorkspace();
  const table = { format: engine.formats.delta, location: `${folder}/t` };
  await sql("CREATE TABLE t USING delta LOCATION 't' AS SELECT 1 AS n");

  let attempts = 0;
  await session.withContext('', ({ job }) =>
    write(job, table, async (snapshot) => {
      const appends = await snapshot.scan(job);
      if (attempts++ === 0) {
        await sql(`UPDATE t SET n = 2; SET spark.databricks.delta.retentionDurationCheck.enabled = false;
          VACUUM t RETAIN 0 HOURS`);
      }
      return { changes: { operation: 'insert', semantics: 'native', schema: snapshot.schema, appends } };
    }),
  );
  expect(attempts).toBe(2);
  expect(await tuples('SELECT n FROM t')).toEqual([[2], [2]]);
});
