import { readdir } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { testCommand } from '../../support/command.ts';

test('the built command writes a job, and says what submitting one needs', async () => {
  const { run, folder } = await testCommand();
  const source = "STREAM read_files('in', format => 'json', schema => 'id INT, at INT')";
  await run([
    'sql',
    '-e',
    `CREATE PIPELINE p AS APPLY CHANGES INTO t USING hudi FROM ${source} KEYS (id) SEQUENCE BY at`,
  ]);
  expect(await run(['export', 'p', '--to', 'spark', 'job'])).toMatchObject({ code: 0, stdout: '' });
  expect(await readdir(`${folder}/job/cdc`)).toContain('hudi.py');

  const submit = (...flags) => run(['pipeline', 'run', 'p', ...flags], { env: { SPARK_HOME: folder } });
  const failure = (code, text) => ({ code, stderr: expect.stringContaining(text) });
  expect(await submit('--engine', 'spark')).toMatchObject(failure(2, 'needs --master'));
  expect(await submit('--master', 'local')).toMatchObject(failure(2, 'goes with --engine spark'));
  expect(await submit('--engine', 'spark', '--master', 'local')).toMatchObject(failure(1, 'spark-submit'));
});
