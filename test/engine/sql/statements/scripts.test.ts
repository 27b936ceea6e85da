import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { testWorkspace } from '../../../support/workspace.ts';
import { SCRIPTS, transcript } from './transcript.ts';

test.for(SCRIPTS)('$name does what Spark did', async ({ statements, recording }) => {
  const { sql } = await testWorkspace();
  const internal: Error[] = [];
  const run = (statement: string) =>
    sql(statement).catch((error) => {
      if (error.code === 'internal') internal.push(error);
      throw error;
    });
  expect(await transcript(statements, run)).toBe(await readFile(recording, 'utf8'));
  expect(internal).toEqual([]);
});
