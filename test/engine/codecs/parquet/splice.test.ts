import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { ROW_GROUP } from '../../../../engine/duck/parquet.ts';
import { splice } from '../../../../engine/codecs/parquet/splice.ts';
import { testWorkspace } from '../../../support/workspace.ts';
import { largeTable, numbers, PROPERTIES, together } from '../../formats/large-table.ts';

vi.mock('../../../../engine/codecs/parquet/splice.ts', { spy: true });

const ROWS = 3 * ROW_GROUP;
const COLUMNS = `n AS id, ((n + seq) % 1000 / 4 - 99)::DECIMAL(12, 2) AS price, nullif('v' || (n + seq) % 3, 'v0') AS v,
  {tags: [seq::DECIMAL(5, 1)]} AS deep`;

async function setUp(kind: 'delta' | 'hudi-cow', more = '') {
  const table = await largeTable(PROPERTIES[kind](more), COLUMNS, ROWS);
  const largest = async () => {
    const files = (await table.snapshot()).flatMap((group) => group.files);
    return `${table.folder}/t/${files.toSorted((a, b) => b.size - a.size)[0].path}`;
  };
  /** Events for the rows at these places. A load writes its row groups in any order. */
  const at = async (op: string, first: number, end: number) =>
    `SELECT id AS n, '${op}' AS op FROM '${await largest()}' WHERE file_row_number >= ${first} AND file_row_number < ${end}`;
  /** Applies events, and says whether row groups were copied. The rows would be the same either way. */
  const copies = async (...events: string[]) => {
    vi.mocked(splice).mockClear();
    await table.apply(together(...events));
    return vi.mocked(splice).mock.settledResults.some(({ value }) => value !== undefined);
  };
  return { ...table, largest, at, copies };
}

test.for(['delta', 'hudi-cow'] as const)(
  '%s: only the row groups that change are written again',
  async (kind) => {
    const { apply, expectModel, at, copies, duck, largest } = await setUp(kind);
    expect(await copies(await at('D', 0, 1), await at('U', ROW_GROUP - 1, ROW_GROUP))).toBe(true);
    await expectModel();

    // A whole row group goes, and no new one comes.
    expect(await copies(await at('D', 0, ROW_GROUP))).toBe(true);
    await expectModel();

    await fc.assert(
      fc.asyncProperty(fc.nat(ROWS + 50), fc.constantFrom('U', 'D'), async (n, op) => {
        await apply(numbers(op, n, n + 100));
      }),
      { seed: 1, numRuns: 6 },
    );
    await expectModel();
    const sizes = await duck.rows(
      `SELECT DISTINCT row_group_id, row_group_num_rows AS size FROM parquet_metadata('${await largest()}')`,
    );
    expect(sizes.filter(({ size }) => Number(size) < ROW_GROUP / 2).length).toBeLessThanOrEqual(1);
  },
);

test("Delta's statistics of a spliced file are exact", async () => {
  const { folder, copies, at, duck, largest } = await setUp('delta');
  expect(await copies(await at('D', 0, 3), await at('U', 3, 5))).toBe(true);
  const each = (of: (column: string) => string) =>
    `to_json({${['id', 'price', 'v', 'seq'].map((column) => `${column}: ${of(column)}`).join()}})`;
  const { actual } = await duck.row<{ actual: string }>(`SELECT to_json({numRecords: count(*),
    minValues: ${each((column) => `min(${column})`)}, maxValues: ${each((column) => `max(${column})`)},
    nullCount: ${each((column) => `count(*) - count(${column})`)}})::VARCHAR AS actual FROM '${await largest()}'`);
  const newest = (await readdir(`${folder}/t/_delta_log`)).sort().at(-1);
  const lines = (await readFile(`${folder}/t/_delta_log/${newest}`, 'utf8')).trim().split('\n');
  expect(JSON.parse(lines.map((line) => JSON.parse(line)).find(({ add }) => add).add.stats)).toEqual(
    JSON.parse(actual),
  );
});

test.for(['snappy', 'gzip', 'zstd', 'uncompressed'])(
  "Hudi's copied rows get the new file's name, and keep their commit time: %s",
  async (codec) => {
    const { duck, largest, at, copies } = await setUp(
      'hudi-cow',
      `, hoodie.parquet.compression.codec = '${codec}'`,
    );
    expect(await copies(await at('U', 0, 2), numbers('U', ROWS, ROWS + 1))).toBe(true);
    const stamps =
      await duck.rows(`SELECT count(*) AS n, bool_and(_hoodie_file_name = parse_filename(filename)) AS named
      FROM '${await largest()}' GROUP BY _hoodie_commit_time ORDER BY _hoodie_commit_time`);
    expect(stamps).toEqual([
      { n: BigInt(ROWS - 2), named: true },
      { n: 3n, named: true },
    ]);
  },
);

test.for([
  ['delta', 'ALTER TABLE t ADD COLUMN extra INT'],
  ['delta', 'SET spark.sql.parquet.compression.codec = gzip'],
  ['hudi-cow', 'ALTER TABLE t ADD COLUMN extra INT'],
  ['hudi-cow', 'SET hoodie.parquet.compression.codec = gzip'],
  ['hudi-cow', 'SET hoodie.index.type = BLOOM'],
] as const)('%s: the whole file is written again after %s', async ([kind, change]) => {
  const { sql, expectModel, at, copies } = await setUp(kind);
  await sql(change);
  expect(await copies(await at('U', 0, 1))).toBe(false);
  await expectModel();
});

test('rows that a deletion vector marks stay gone when vectors are turned off', async () => {
  const { sql, apply, expectModel } = await largeTable(PROPERTIES['delta with vectors'](), COLUMNS, ROWS);
  await apply(together(numbers('D', ROW_GROUP, ROW_GROUP + 1), numbers('D', ROWS - 1, ROWS)));
  await sql('ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = false)');
  await apply(numbers('U', 0, 1));
  await expectModel();
});

test.for(['delta', 'hudi-cow'] as const)(
  '%s: closing the workspace under a rewrite only cancels it',
  async (kind) => {
    const { folder, engine } = await setUp(kind);
    await engine.close();
    for (const delay of [0, 10, 20, 35, 50, 70, 100, 140]) {
      const other = await testWorkspace({ folder });
      const updating = other.sql('UPDATE t SET seq = seq + 1 WHERE id = 5').then(
        () => 'done',
        ({ code }) => code,
      );
      await sleep(delay);
      await other.engine.close();
      expect(['done', 'cancelled']).toContain(await updating);
    }
  },
);
