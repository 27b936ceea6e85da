import { readdir } from 'node:fs/promises';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { arrayOf, field, INT, STRING } from '../../../engine/core/types.ts';
import { mirrorName } from '../../../engine/pipeline/postgres/capture-statement.ts';
import { eventsOf } from '../../../engine/pipeline/postgres/events.ts';
import { Inflow } from '../../../engine/pipeline/postgres/inflow.ts';
import { Decoder } from '../../../engine/pipeline/postgres/pgoutput.ts';
import { serverAt } from '../../../engine/pipeline/postgres/server.ts';
import { Spool } from '../../../engine/pipeline/postgres/spool.ts';
import { testWorkspace } from '../../support/workspace.ts';

// What needs a server is in test/interop/capture.test.ts.

const int = (bytes: number, value: number) => Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
const message = (...parts) => Buffer.concat(parts.flat(2).map((part) => Buffer.from(part)));
/** Undefined is a large value that the update left alone. */
const row = (...cells) => [
  int(2, cells.length),
  ...cells.map((cell) =>
    cell === null ? 'n' : cell === undefined ? 'u' : ['t', int(4, Buffer.byteLength(cell)), cell],
  ),
];
const ID = int(4, 7);
const relation = (...names: string[]) =>
  message(
    'R',
    ID,
    'public\0t\0d',
    int(2, names.length),
    names.map((name) => ['\0', `${name}\0`, int(8, 0)]),
  );
const transaction = (lsn: number, ...changes: Buffer[]) => [
  message('B', int(8, lsn), int(8, 0), int(4, 1)),
  ...changes,
  message('C\0', int(8, lsn), int(8, lsn + 1), int(8, 0)),
];

test('pgoutput becomes typed events, from a position on and across a new column', async () => {
  const { session, folder } = await testWorkspace();
  const awkward = '\\N\t"é"\r\n\\U';
  const decoder = new Decoder(folder, new Map([[7, ['id']]]), 0);
  const messages = [
    ...transaction(10, relation('id', 'body'), message('I', ID, 'N', row('0', 'before the copy'))),
    ...transaction(
      2 ** 40,
      message('I', ID, 'N', row('1', awkward)),
      message('I', int(4, 8), 'N', row('other table')),
    ),
    ...transaction(
      2 ** 41,
      relation('id', 'body', 'tags'),
      message('U', ID, 'K', row('1', null, null), 'N', row('2', undefined, '{"a,\\"b",NULL,"NULL"}')),
    ),
  ];
  for (const bytes of messages) decoder.decode(bytes, 0);
  const segment = decoder.cut();
  expect(segment.end).toBe(2 ** 41 + 1);

  const columns = [field('id', INT), field('body', STRING), field('tags', arrayOf(STRING))].map((column) => ({
    ...column,
    source: column.name,
  }));
  const { sql } = eventsOf({
    table: { name: 't', columns },
    changes: segment.changes.get(7),
    from: 11,
  } as any);
  const events = await session.withContext('', ({ job }) =>
    job.duck.rows(`SELECT _hp_x_op, _hp_x_number::INT, id, body, _hp_x_same1, tags FROM (${sql})`),
  );
  expect(events.map((event) => Object.values(event))).toEqual([
    ['i', 2, 1, awkward, false, null],
    ['d', 3, 1, null, false, null],
    ['k', 3, 2, null, true, ['a,"b', null, 'NULL']],
  ]);
});

test.each([1, 2, 7, 100, 10_000])('data is taken out of what arrives in pieces of %i bytes', (size) => {
  const framed = (letter: string, content: string) => message(letter, int(4, content.length + 4), content);
  const sent = [
    ['H', 'start'],
    ['d', 'one'],
    ['d', ''],
    ['N', 'a notice'],
    ['d', 'd'.repeat(300)],
    ['c', ''],
  ];
  const received: string[][] = [];
  const socket = new PassThrough().on('data', (bytes) =>
    received.push(['driver', bytes.toString('latin1', 0, 1), bytes.toString('latin1', 5)]),
  );
  new Inflow(socket).onData = (bytes, start, end) => received.push([bytes.toString('latin1', start, end)]);
  const all = Buffer.concat(sent.map(([letter, content]) => framed(letter, content)));
  for (let at = 0; at < all.length; at += size) socket.emit('data', all.subarray(at, at + size));
  expect(received).toEqual(
    sent.map(([letter, content]) => (letter === 'd' ? [content] : ['driver', letter, content])),
  );
});

test('a spool gives its rows back in order, across its files', async () => {
  const { session, folder } = await testWorkspace();
  const spool = new Spool(`${folder}/spool`, [field('n', INT), field('body', STRING)]);
  const rows = Array.from({ length: 9001 }, (_, i) => [
    i % 7 === 0 ? null : i,
    i % 3 === 0 ? null : 'é'.repeat(i === 5000 ? 3_000_000 : i % 1000),
  ]);
  for (const cells of rows) {
    for (const [i, cell] of cells.entries()) {
      const bytes = typeof cell === 'number' ? int(4, cell) : Buffer.from(cell ?? '');
      if (cell === null) spool.columns[i].addNull();
      else spool.columns[i].add(bytes, 0, bytes.length);
    }
    spool.endRow(4 + 2 * String(cells[1]).length);
  }
  const read = await session.withContext('', ({ job }) => job.duck.rows(spool.read()));
  expect(read.map((own) => Object.values(own))).toEqual(rows);
  expect((await readdir(spool.folder)).length).toBeGreaterThan(1);
});

test('a # in a password does not change the host', () => {
  expect(serverAt('postgresql://me:12#3@127.0.0.1:1/shop')).toMatchObject({
    label: '127.0.0.1:1/shop',
    config: { password: '12#3' },
  });
});

test('a capture is checked and saved without connecting, and its tables get plain names', async () => {
  const { sql, tuples } = await testWorkspace();
  const capture = (args: string, using = '') =>
    sql(`CREATE PIPELINE shop AS CAPTURE INTO shop ${using} FROM read_postgres(${args})`);
  const url = "'postgresql://me@127.0.0.1:1/shop'";
  await expect(capture("'localhost/shop', tables => 'a'")).rejects.toThrow('starts with postgresql://');
  await expect(capture(url)).rejects.toThrow('needs the tables');
  await expect(capture(`${url}, tables => 'a_b, a.b'`)).rejects.toThrow('would both be captured as a_b');
  await expect(capture(`${url}, tables => 'a', slot => 's'`)).rejects.toThrow('The option slot');
  await expect(capture(`${url}, tables => 'a'`, "USING delta LOCATION 'x'")).rejects.toThrow('LOCATION');
  await capture(`${url}, tables => 'a'`);
  expect(await tuples("SELECT source, lag FROM pipeline_status('shop')")).toEqual([
    ['PostgreSQL at 127.0.0.1:1/shop', 0n],
  ]);
  await expect(sql("CALL rename_pipeline('shop', 'other')")).rejects.toThrow('shop is a capture');
  expect(await tuples('DROP PIPELINE shop; SHOW PIPELINES')).toEqual([]);
  expect(['public.orders', 'sales."Café Orders"', '"a.b"'].map(mirrorName)).toEqual([
    'orders',
    'sales_cafe_orders',
    'a_b',
  ]);
});
