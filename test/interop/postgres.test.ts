import { mkdir, writeFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { text } from '../../engine/duck/quote.ts';
import { testCommand } from '../support/command.ts';
import { testJob } from '../support/job.ts';
import { expectSameRows } from './support/compare.ts';
import { readWithRust, readWithSpark } from './support/engines.ts';
import { startPostgres } from './support/postgres.ts';

const BATCHES = 6;
const COLUMNS = {
  tenant: 'INT',
  id: 'BIGINT',
  region: 'STRING',
  balance: 'DECIMAL(20,4)',
  note: 'STRING',
  active: 'BOOLEAN',
  opened: 'DATE',
  touched: 'TIMESTAMP',
};

/** Keys pass 2^53, rows move between regions, some are deleted and come back, and some change their key. */
const WORKLOAD = `
  CREATE TABLE accounts (tenant int, id bigint, region text, balance numeric(20,4), note text, active boolean,
    opened date, touched timestamptz, PRIMARY KEY (tenant, id));
  SELECT FROM pg_create_logical_replication_slot('capture', 'test_decoding');
  SELECT FROM setseed(0.25);
  DO $$ DECLARE n int; t int; k bigint; r float;
    regions text[] := ARRAY['north', 'south east', 'wèst', 'a=b'];
  BEGIN FOR step IN 1..175000 LOOP
    n := floor(random() * 20000); t := n % 7; k := 9007199254740000 + n; r := random();
    IF r < 0.45 THEN
      INSERT INTO accounts VALUES (t, k, regions[1 + floor(random() * 4)], random()::numeric * 1e15 + 0.0001,
        CASE WHEN random() < 0.8 THEN 'it''s "é", no. ' || step END, random() < 0.5, DATE '2001-02-03' + n, clock_timestamp())
      ON CONFLICT (tenant, id) DO UPDATE SET note = excluded.note, touched = excluded.touched;
    ELSIF r < 0.70 THEN UPDATE accounts SET balance = balance - 19.99, touched = clock_timestamp() WHERE (tenant, id) = (t, k);
    ELSIF r < 0.80 THEN UPDATE accounts SET region = regions[1 + floor(random() * 4)] WHERE (tenant, id) = (t, k);
    ELSIF r < 0.81 THEN UPDATE accounts SET id = -step WHERE (tenant, id) = (t, k);
    ELSE DELETE FROM accounts WHERE (tenant, id) = (t, k);
    END IF;
    IF step % 50 = 0 THEN COMMIT; END IF;
  END LOOP; END $$;`;

/** Reads test_decoding's lines. An update that changes its key is a delete and an insert. */
function eventsOf(line: string) {
  const [, lsn, op, tuples] = /^(\d+)\|table public\.accounts: (\w)\w+: (.*)$/.exec(line) ?? [];
  if (!op) return [];
  const event = (kind: string, tuple: string) => {
    const pairs = [...tuple.matchAll(/(\w+)\[[^\]]+\]:(?:'((?:[^']|'')*)'|(\S+))/g)];
    const values = pairs.map(([, name, quoted, bare]) => [
      name,
      quoted?.replaceAll("''", "'") ?? (bare === 'null' ? null : bare),
    ]);
    return { op: kind, lsn: Number(lsn), ...Object.fromEntries(values) };
  };
  const [oldKey, newTuple] = tuples.split(' new-tuple: ');
  return newTuple ? [event('D', oldKey), event('I', newTuple)] : [event(op, tuples)];
}

function shuffledWithRepeats<T>(events: T[]) {
  let state = 20261225;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  return events
    .flatMap((event) => (random() < 0.1 ? [event, event] : [event]))
    .map((event) => ({ event, order: random() }))
    .sort((a, b) => a.order - b.order)
    .map(({ event }) => event);
}

describe('a PostgreSQL table, captured by logical decoding', () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let captured: any[];
  let truth: string;

  beforeAll(async () => {
    postgres = await startPostgres();
    postgres.sql(WORKLOAD);
    const log = postgres.sql(
      `SELECT lsn - '0/0', data FROM pg_logical_slot_get_changes('capture', NULL, NULL)`,
    );
    captured = log.split('\n').flatMap(eventsOf);
    truth = postgres.sql('COPY accounts TO STDOUT (FORMAT csv, HEADER)');
  });
  afterAll(() => postgres.stop());

  test.each([
    ['Hudi copy-on-write', 'hudi', "TBLPROPERTIES (type = 'cow')"],
    ['Hudi merge-on-read [quick]', 'hudi', "TBLPROPERTIES (type = 'mor')"],
    ['Delta [quick]', 'delta', ''],
  ] as const)('is rebuilt from shuffled, repeated events in %s', async (_, format, properties) => {
    const byOp = (op: string) => captured.filter((event) => event.op === op).length;
    expect(captured.length).toBeGreaterThan(100_000);
    expect(Math.min(byOp('I'), byOp('U'), byOp('D'))).toBeGreaterThan(10_000);

    const { folder, run } = await testCommand();
    const sql = async (...args: string[]) => {
      const { code, stdout, stderr } = await run(['sql', ...args]);
      expect(code, stderr).toBe(0);
      return stdout;
    };
    const events = shuffledWithRepeats(captured);
    const typed = Object.entries(COLUMNS).map(([name, type]) => `CAST(${name} AS ${type}) AS ${name}`);
    await mkdir(`${folder}/events`);
    for (let n = 0; n < BATCHES; n++) {
      // Batches halve in size, so that both large and small writes are tried.
      const end = (i: number) => (i === BATCHES ? events.length : Math.floor(events.length * (1 - 2 ** -i)));
      const batch = events.slice(end(n), end(n + 1));
      const file = `${folder}/events/${n}.jsonl`;
      await writeFile(file, batch.map((event) => JSON.stringify(event)).join('\n'));
      const statement = `
        APPLY CHANGES INTO accounts USING ${format} PARTITIONED BY (region) LOCATION '${folder}/accounts' ${properties}
        FROM (SELECT op, lsn, ${typed.join(', ')} FROM json.\`${file}\`)
        KEYS (tenant, id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY lsn COLUMNS * EXCEPT (op)`;
      const counts: Record<string, number> = JSON.parse(await sql('--format', 'jsonl', '-e', statement));
      expect(Object.values(counts).reduce((sum, count) => sum + count)).toBe(batch.length);
    }

    const { duck } = await testJob();
    const duckTypes = Object.entries(COLUMNS).map(
      ([name, type]) => `${name}: '${type.replace('TIMESTAMP', 'TIMESTAMPTZ')}'`,
    );
    await writeFile(`${folder}/truth.csv`, truth);
    await duck.run(
      `COPY (FROM read_csv('${folder}/truth.csv', header = true, columns = {${duckTypes.join()}})) TO '${folder}/truth.parquet'`,
    );
    const expectTruth = async (file: string) => {
      await duck.run(
        `COPY (SELECT ${Object.keys(COLUMNS).join()} FROM read_parquet(${text(file)})) TO '${folder}/read.parquet'`,
      );
      expect(await expectSameRows(`${folder}/read.parquet`, `${folder}/truth.parquet`)).toBeGreaterThan(
        10_000,
      );
    };

    await sql('--output', `${folder}/headpond.parquet`, '-e', 'SELECT * FROM accounts');
    await expectTruth(`${folder}/headpond.parquet`);
    await expectTruth(await readWithRust(format, `${folder}/accounts`));
    await expectTruth(await readWithSpark(format, `${folder}/accounts`));
    console.log(`${captured.length} changes, ${events.length} events, ${truth.split('\n').length - 2} rows`);
  });
});
