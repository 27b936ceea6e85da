import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { SCRIPTS, transcript } from '../engine/sql/statements/transcript.ts';
import { sparkSession } from './support/engines.ts';

// `npm test` holds Headpond to these recordings. After changing a script, run this file with --update.
test.for(SCRIPTS)('the recording of $name is what Spark does', async ({ format, statements, recording }) => {
  const spark = sparkSession(format);
  const database = `d${randomUUID().slice(0, 8)}`;
  await spark.sql(`CREATE DATABASE ${database}`, `USE ${database}`, 'SET hoodie.metadata.enable = false');
  await expect(await transcript(statements, (statement) => spark.sql(statement))).toMatchFileSnapshot(
    recording,
  );
});
