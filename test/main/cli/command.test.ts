import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { testCommand } from '../../support/command.ts';

const firstHudiTable = (type: string) => `
SET spark.sql.extensions = org.apache.spark.sql.hudi.HoodieSparkSessionExtension;
CREATE DATABASE IF NOT EXISTS demo;
CREATE TABLE demo.t (id INT, name STRING) USING hudi TBLPROPERTIES (type = '${type}', primaryKey = 'id');
INSERT INTO demo.t VALUES (1, "a"), (2, "b");
SELECT id, name FROM demo.t ORDER BY id;
DROP TABLE demo.t;
DROP DATABASE demo;`;

test('a first Hudi table, as it is written for Spark', async () => {
  const { run } = await testCommand();
  const shown = await run(['sql', '-e', firstHudiTable('cow')]);
  expect(shown).toMatchObject({ code: 0, stderr: '' });
  expect(shown.stdout).toContain('|  1 | a    |\n|  2 | b    |\n');
  const piped = await run(['sql', '--format', 'csv'], { input: firstHudiTable('mor') });
  expect(piped).toEqual({ code: 0, stdout: 'id,name\n1,a\n2,b\n', stderr: '' });
});

test('an error gives its file, line, column and a caret, and stops the script', async () => {
  const { run, folder } = await testCommand();
  await writeFile(
    `${folder}/a.sql`,
    '\uFEFFCREATE DATABASE one;\r\nSELECT * FROM nowhere;\r\nCREATE DATABASE two',
  );
  const { code, stdout, stderr } = await run(['sql', '-f', 'a.sql', '--workspace', 'other']);
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr.split('\n')).toEqual([
    'error: There is no table or view named default.nowhere.',
    '  at a.sql, line 2, column 15',
    '  2 | SELECT * FROM nowhere;',
    '    |               ^^^^^^^',
    expect.stringMatching(/^hint: /),
    '',
  ]);
  const listing = await run([
    '--workspace',
    'other',
    'sql',
    '--format',
    'csv',
    '-e',
    '-- all\nSHOW DATABASES',
  ]);
  expect(listing.stdout).toBe('namespace\ndefault\none\n');
});

test('a query that fails as it runs stops the script, even when it would not have been printed', async () => {
  const { run } = await testCommand();
  const result = await run([
    'sql',
    '--format',
    'json',
    '-e',
    'SELECT 1 / (id - 5000) FROM range(9000); SELECT 2',
  ]);
  expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(/zero[^]*line 1/i) });
});

test('--output writes the last result, even an empty one', async () => {
  const { run, folder } = await testCommand();
  const result = await run([
    'sql',
    '--output',
    'out/a.csv',
    '-e',
    'SELECT 1 AS a; SELECT 2 AS b WHERE false',
  ]);
  expect(result).toEqual({ code: 0, stdout: '', stderr: 'Wrote 0 rows to out/a.csv.\n' });
  expect(await readFile(`${folder}/out/a.csv`, 'utf8')).toBe('b\n');
});

test.each([
  [[], 2, 'Usage'],
  [['sqll'], 2, 'Did you mean sql?'],
  [['sql', '-e', 'SELECT 1', '-f', 'a.sql'], 2, 'cannot be used with'],
  [['sql', '-e', 'SELECT 1', '-e', 'SELECT 2'], 2, 'Give it once'],
  [['sql', '--output', 'a.xlsx'], 2, '.parquet, .csv or .jsonl'],
  [['sql', '--memory-limit', 'lots'], 2, '512MB'],
  [['sql', 'SELECT 1'], 2, 'with -e SQL'],
  [['run', 'a.sql'], 2, 'headpond sql -f'],
  [['serve', '--port', '70000'], 2, 'from 0 to 65535'],
  [['sql', '-f', 'missing.sql'], 1, 'There is no file at missing.sql.'],
])('%j exits with %i before it touches the workspace', async (args, code, message) => {
  const { run, workspace } = await testCommand();
  expect(await run(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) });
  expect(existsSync(workspace)).toBe(false);
});

test.skipIf(process.platform === 'win32')('Ctrl-C cancels the running statement', async () => {
  const { start } = await testCommand();
  const { child, ended } = start(['sql', '-e', 'SELECT 1; SELECT sum(id % 7) FROM range(1000000000000000)']);
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 130, stderr: expect.stringContaining('Cancelled.') });
});

test('a reader that leaves early is no error, and the script runs on', async () => {
  const { start, workspace } = await testCommand();
  const { child, ended } = start([
    'sql',
    '-e',
    'SELECT * FROM range(100000); CREATE TABLE t (id INT) USING delta',
  ]);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
  expect(existsSync(`${workspace}/warehouse`)).toBe(true);
});

test('run fails when an expectation does, and says where', async () => {
  const { run, folder } = await testCommand();
  const notebook = (n: number) =>
    `# A\n\n\`\`\`sql\nSELECT 7 AS n\n\`\`\`\n\n\`\`\`sql expect\nSELECT 1 AS n\n-- expect rows\n| n |\n| ${n} |\n\`\`\`\n`;
  await writeFile(`${folder}/good.md`, notebook(1));
  await writeFile(`${folder}/bad.md`, notebook(2));
  expect(await run(['run', 'good.md', '--format', 'jsonl'])).toMatchObject({ code: 0, stdout: '{"n":7}\n' });
  expect(await run(['run', 'bad.md'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/at bad\.md, line 8\n[^]*1 of 1 expectations failed/),
  });
});

test('run warns of a notebook that has nothing to run', async () => {
  const { run, folder } = await testCommand();
  await writeFile(`${folder}/prose.md`, '```\nSELECT 1\n```\n');
  expect((await run(['run', 'prose.md'])).stderr).toContain('warning: prose.md ran no statement.');
});

test('the prompt waits for a semicolon, keeps its session, and outlives an error', async () => {
  const { run } = await testCommand();
  const env = { NODE_OPTIONS: '--import=data:text/javascript,process.stdin.isTTY=true' };
  const input = "CREATE DATABASE a; USE a;\nSELECT nope;\nSELECT ';\n' AS s\n;\nquit\nSELECT 2;\n";
  const { code, stdout, stderr } = await run(['sql', '--format', 'jsonl'], { env, input });
  expect([code, stdout]).toEqual([0, '{"s":";\\n"}\n']);
  expect(stderr).toMatch(/default> [^]*error: [^]*nope/);
});

test('the prompt forgets the line that set a variable, once that is used as a password', async () => {
  const { run } = await testCommand();
  const env = { NODE_OPTIONS: '--import=data:text/javascript,process.stdin.isTTY=process.stderr.isTTY=true' };
  const lines = [
    'SELECT 1 AS n;',
    'SET a = hunter2;',
    "SET b = 'http://app:${a}@127.0.0.1';",
    '\x1b[A\x1b[A',
    'quit',
  ];
  const { stdout } = await run(['sql', '--format', 'jsonl'], { env, input: `${lines.join('\r')}\r` });
  expect(stdout).toBe('{"n":1}\n{"n":1}\n');
});

test("an error's excerpt hides a password", async () => {
  const { run } = await testCommand();
  const { stderr } = await run(
    ['sql', '-e', "SELECT * FROM read_kafka(`kafka.sasl.password` => 'hunter2')"],
    { env: { HEADPOND_DEBUG: '1' } },
  );
  expect(stderr).toContain("=> '*******')");
  expect(stderr).not.toContain('hunter2');
});

test('--var fills in a variable', async () => {
  const { run } = await testCommand();
  const { stdout } = await run(['sql', '--var', 'n=40', '--format', 'csv', '-e', 'SELECT ${n} + 2 AS n']);
  expect(stdout.trim().split(/\r?\n/)).toEqual(['n', '42']);
});
