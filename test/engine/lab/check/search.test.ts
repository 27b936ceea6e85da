import { describe, expect, test } from 'vitest';
import { plainHistories } from '../../../../engine/lab/check/search/histories.ts';
import { shapesOf } from '../../../../engine/lab/check/search/shapes.ts';
import { testWorkspace } from '../../../support/workspace.ts';
import { GUARDED, JOBS, setupOf, SOFT_DELETE } from './jobs.ts';
import { reportOf } from './support.ts';

/* The interop suite checks every job in JOBS at full depth, and runs each example on Spark. */

const SHALLOW = 'SET headpond.check.events = 2';
const ORDERS = 'CREATE TABLE orders (id INT, ts INT, status STRING) USING delta';
const SOFT = 'CREATE TABLE orders (id INT, ts INT, status STRING, deleted BOOLEAN) USING delta';
const events = (rows: string, columns = 'id, op, ts, status') =>
  `CREATE OR REPLACE TEMPORARY VIEW changes AS SELECT * FROM VALUES ${rows} AS v(${columns})`;
const newest = (from: string) =>
  `SELECT id, ts, status FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY ts DESC) AS n FROM ${from}) WHERE n = 1`;
const upsert = (source: string) => `MERGE INTO orders t USING ${source} s ON t.id = s.id
  WHEN MATCHED AND s.ts > t.ts THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`;

async function workspaceWith(...setup: string[]) {
  const workspace = await testWorkspace();
  await workspace.sql([SHALLOW, ...setup].join(';'));
  const kinds = async (job: string) => (await workspace.sql(`CHECK ${job}`)).map(({ finding }) => finding);
  return { ...workspace, kinds };
}

test('every order and batching, with up to one event repeated, is made exactly once', () => {
  const deliveries = plainHistories(4, true).flatMap(({ length }, history) => {
    const { once, repeating } = shapesOf(length);
    return [...once, ...repeating]
      .filter(({ size }) => size <= length + 1)
      .map(({ batches }) => JSON.stringify([history, batches]));
  });
  // For n events there are n! orders times 2^(n-1) batchings, and n (n+1)!/2 times 2^n with a repeat.
  expect(deliveries).toHaveLength(3 + 2 * (4 + 24) + 3 * (24 + 288) + 5 * (192 + 3840));
  expect(new Set(deliveries).size).toBe(deliveries.length);
});

test('the usual MERGE revives a deleted row, and the corrected job passes and runs', async () => {
  const { sql, tuples, session, warnings } = await workspaceWith(ORDERS, events(`(7, 'I', 100, 'placed')`));
  const { findings } = await reportOf(session, GUARDED, 'EXPECT ORDER BY ts');
  expect(findings).toEqual([
    {
      kind: 'revived-row',
      key: ['7'],
      headline: 'id 7 comes back after it was deleted.',
      detail:
        'Batch 1 has a delete (ts 2). Batch 2 has an insert (ts 1). The job leaves the row (ts 1, status placed-3), and should leave no row.',
      example: {
        events: {
          columns: expect.any(Array),
          batches: [[['7', 'D', '2', 'placed']], [['7', 'I', '1', 'placed-3']]],
        },
        columns: ['id', 'ts', 'status'],
        after: [[], [['7', '1', 'placed-3']]],
        expected: [],
      },
    },
  ]);

  const [{ fix }] = await sql(`CHECK ${GUARDED}`);
  expect(await sql('DESCRIBE HISTORY orders')).toHaveLength(1);
  const [alter, job] = fix.split(';\n');
  expect(await sql(`${alter}; CHECK ${job}`)).toEqual([]);
  expect(warnings.at(-1)).toMatchObject({
    isNote: true,
    message: expect.stringMatching(/^Tried 64 deliveries on scratch Delta.*by is_deleted/),
  });
  await sql([events(`(7, 'D', 2, 'x')`), job, events(`(7, 'I', 1, 'x')`), job].join(';'));
  expect(await tuples('SELECT id, is_deleted FROM orders')).toEqual([[7, true]]);
});

test("a fix's cell can run again", async () => {
  const { sql, session, tuples } = await workspaceWith(ORDERS, events(`(7, 'I', 100, 'placed')`));
  const { fix } = await reportOf(session, GUARDED);
  await sql(`${fix?.cell} ${fix?.cell} ${fix?.job}`);
  expect(await tuples('TABLE orders')).toEqual([[7, 100, 'placed', false]]);
});

const SAMPLED =
  /quick-start|watermark|ties, beside|keeps tombstones|partitioned Hudi|running total|keeps order/;

test.each(JOBS.filter(({ name }) => SAMPLED.test(name)))('$name', async (job) => {
  const { session } = await workspaceWith(...setupOf(job));
  const { findings, fix } = await reportOf(session, job.job, job.clauses);
  expect(findings.map(({ kind }) => kind)).toEqual(job.finds);
  if (job.fix) expect(fix?.label).toMatch(job.fix);
  else expect(fix).toBeUndefined();
});

describe('there is no false all-clear', () => {
  test('for a tie that row_number() hides, in a view or over VALUES', async () => {
    const tied = `(2, 5, 'x'), (2, 5, 'y')`;
    const { kinds } = await workspaceWith(
      events(tied, 'id, ts, status'),
      `CREATE TEMPORARY VIEW latest AS ${newest('changes')}`,
    );
    for (const source of ['latest', `(${newest(`VALUES ${tied} AS v(id, ts, status)`)})`])
      expect(await kinds(`APPLY CHANGES INTO t USING delta FROM ${source} KEYS (id) SEQUENCE BY ts`)).toEqual(
        ['tie'],
      );
  });

  test.each([
    ['INT', '100', '1000'],
    ['BIGINT', '1767225600', '604800'],
    ['TIMESTAMP', `TIMESTAMP '2024-02-29 10:00:00'`, 'INTERVAL 7 DAYS'],
  ])('for a MERGE that looks only at recent rows, by %s', async (type, time, window) => {
    const { kinds } = await workspaceWith(
      ORDERS.replace('ts INT', `ts ${type}`),
      events(`(1, ${time}, 'a')`, 'id, ts, status'),
    );
    const job = upsert(`(${newest('changes')})`).replace('s.id', `s.id AND t.ts > s.ts - ${window}`);
    expect(await kinds(`${job} EXPECT ORDER BY ts`)).toEqual(['duplicate-key']);
  });

  test('for a MERGE that looks only at recent partitions', async () => {
    const { kinds } = await workspaceWith(
      `${ORDERS.replace('ts INT', 'ts DATE')} PARTITIONED BY (ts)`,
      events(`(1, DATE '2030-06-15', 'a')`, 'id, ts, status'),
    );
    const job = upsert(`(${newest('changes')})`).replace('s.id', `s.id AND t.ts > DATE '2030-01-01'`);
    expect(await kinds(`${job} EXPECT KEYS (id) ORDER BY ts`)).toContain('duplicate-key');
  });

  test('for a value that gets past the guard, unless the job treats it as final', async () => {
    const { kinds } = await workspaceWith(ORDERS, events(`(1, 1, 'placed')`, 'id, ts, status'));
    const guardedBy = (guard: string) =>
      kinds(`${upsert(`(${newest('changes')})`).replace('s.ts > t.ts', guard)} EXPECT ORDER BY ts`);
    expect(await guardedBy(`(s.ts > t.ts OR s.status = 'refunded')`)).toEqual(['stale-overwrite']);
    expect(await guardedBy(`s.ts > t.ts AND t.status <> 'closed'`)).toEqual([]);
  });

  test.each([
    ['coalesce(s.status, t.status)', ['order-dependent']],
    ['CASE WHEN s.status IS NULL THEN t.status ELSE s.status END', ['order-dependent']],
    ["coalesce(s.status, 'unknown')", []],
  ])('for an update to %s, where the sample has no null', async (value, expected) => {
    const { kinds } = await workspaceWith(ORDERS, events(`(1, 1, 'placed')`, 'id, ts, status'));
    const job = upsert(`(${newest('changes')})`).replace('SET *', `SET ts = s.ts, status = ${value}`);
    expect(await kinds(`${job} EXPECT ORDER BY ts`)).toEqual(expected);
  });

  test('for a column that is never updated, or a final state, which get a warning', async () => {
    const columns = 'id, ts, status, amount, created_at';
    const { sql, kinds, warnings } = await workspaceWith(
      ORDERS.replace('STRING', 'STRING, amount INT, created_at INT'),
      events(`(1, 1, 'placed', 5, 1)`, columns),
    );
    const sound = upsert(`(${newest('changes').replace('id, ts, status', columns)})`);
    const forgetful = sound.replace('SET *', 'SET ts = s.ts, status = s.status');
    const final = sound.replace('s.ts > t.ts', `s.ts > t.ts AND t.status <> 'closed'`);
    for (const job of [sound, forgetful, final]) expect(await kinds(job)).toEqual([]);
    expect(warnings.filter(({ isNote }) => !isNote).map(({ message }) => message)).toEqual([
      expect.stringMatching(/^The job never updates amount, so/),
      expect.stringMatching(/^The job tests the stored status for 'closed'/),
    ]);
    await sql(events(`(1, 1, 'closed', 5, 1), (1, 2, 'open', 6, 1)`, columns));
    for (const job of [forgetful, final]) expect(await kinds(`${job} EXPECT ORDER BY ts`)).not.toEqual([]);
  });

  test('for events that the job misreads', async () => {
    const { kinds, sql } = await workspaceWith(SOFT);
    const found = async (rows: string) => {
      await sql(events(`(1, 'I', 1, 'a'), ${rows}`));
      return kinds(SOFT_DELETE);
    };
    expect(await found(`(1, 'X', 2, 'a'), (NULL, 'I', 1, 'a')`)).toEqual(['unknown-operation', 'null-key']);
    expect(await found(`(1, 'd', 2, 'a'), (2, 'I', NULL, 'a'), (2, 'U', 3, 'b')`)).toEqual([
      'unapplied-delete',
      'null-ordering',
    ]);
  });

  test('for a key that is unique to each event', async () => {
    const { sql } = await workspaceWith(
      events(`('e1', 1, 'I', 1), ('e2', 1, 'U', 2)`, 'event_id, id, op, ts'),
    );
    expect(
      await sql('CHECK APPLY CHANGES INTO t USING delta FROM changes KEYS (event_id) SEQUENCE BY ts'),
    ).toMatchObject([{ finding: 'unique-key', detail: expect.stringContaining('which looks to be id') }]);
  });

  test('where made-up events would show nothing', async () => {
    const { kinds } = await workspaceWith(
      ORDERS,
      'CREATE TABLE tags (id INT, tags ARRAY<INT>) USING delta',
      'CREATE TEMPORARY VIEW known AS SELECT 987654321 AS id',
      events(`(987654321, 1, 'a', array(1))`, 'id, ts, status, tags'),
    );
    const joined = upsert(`(${newest('changes JOIN known USING (id)')})`);
    await expect(kinds(joined)).rejects.toThrow('The job reads changes and known');
    await expect(kinds(`${joined} FOR EACH BATCH OF changes`)).rejects.toThrow(
      'does not store them as they are',
    );
    await expect(
      kinds(`MERGE INTO tags t USING (SELECT DISTINCT id, tags FROM changes) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`),
    ).rejects.toThrow('No other values could be made up for tags');
  });
});

test("made-up events are modelled on one that passes the job's filter, and a mistake in the job is an error", async () => {
  const { kinds } = await workspaceWith(
    ORDERS,
    events(`(1, 5, 'a', 'items'), (2, 5, 'a', 'orders')`, 'id, ts, status, origin'),
  );
  const job = upsert(`(${newest(`changes WHERE origin = 'orders'`)})`);
  expect(await kinds(`${job} EXPECT ORDER BY ts`)).toEqual([]);
  await expect(kinds(job.replace('s.ts >', 's.tss >'))).rejects.toThrow('There is no column named s.tss');
  await expect(kinds(`BEGIN ${job}; DROP TABLE orders; END`)).rejects.toThrow('DROP TABLE in a job');
});
