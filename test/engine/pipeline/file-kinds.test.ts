import path from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { writeRecords } from '../../../engine/codecs/avro/container.ts';
import { withSafeNames } from '../../../engine/codecs/avro/rows.ts';
import { CONVERTED, editSchema, ELEMENT } from '../../../engine/codecs/parquet/footer.ts';
import { loadSqlite } from '../../../engine/state/sqlite.ts';
import { using } from '../../support/workspace.ts';
import { pipelineWorkspace, SET_ALL_ASIDE } from './support.ts';

/** A cell is text, a number as Excel writes it, `{ day }` for a date, or `{ formula, result }`. */
function workbook(sheets, moreParts = {}) {
  const cell = (value, column, row) => {
    const at = `r="${'ABCD'[column]}${row + 1}"`;
    if (typeof value === 'string') return `<c ${at} t="inlineStr"><is><t>${value}</t></is></c>`;
    if (value.formula) return `<c ${at}><f>${value.formula}</f><v>${value.result}</v></c>`;
    return value.day
      ? `<c ${at} s="1"><v>${value.day}</v></c>`
      : `<c ${at}><v>${value.toPrecision(17)}</v></c>`;
  };
  const names = Object.keys(sheets);
  const kind = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  const parts = {
    ...moreParts,
    'xl/workbook.xml': `<workbook xmlns:r="${kind}"><sheets>${names.map((name) => `<sheet name="${name}" r:id="${name}"/>`).join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships><Relationship Id="s" Type="${kind}/styles" Target="styles.xml"/>${names.map((name) => `<Relationship Id="${name}" Type="${kind}/worksheet" Target="${name}.xml"/>`).join('')}</Relationships>`,
    'xl/styles.xml': '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
  };
  for (const name of names) {
    const rows = sheets[name].map(
      (row, i) => `<row r="${i + 1}">${row.map((value, j) => cell(value, j, i)).join('')}</row>`,
    );
    parts[`xl/${name}.xml`] = `<worksheet><sheetData>${rows.join('')}</sheetData></worksheet>`;
  }
  return Buffer.from(
    zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))),
  );
}

test("a workbook's sheet is read with its title, numbers and times", async () => {
  const { write, lines } = await pipelineWorkspace();
  const fares = [
    ['Fares'],
    ['code', 'fare', 'at'],
    ['007', 19.99, { day: 45292.3541666666 }],
    ['a, "b"', 2, { day: 45293 }],
  ];
  await write({
    'a.xlsx': workbook({ fares, more: fares }),
    'c.xlsx': workbook({ cover: [['x']], fares }),
    'b.xlsx': 'no zip',
  });
  await expect(lines("SELECT * FROM read_files('a.xlsx')")).rejects.toThrow('several sheets');
  expect(await lines("SELECT code, fare, string(at) FROM read_files('a.xlsx', sheet => 'Fares')")).toEqual([
    '007|19.99|2024-01-01 08:30:00',
    'a, "b"|2|2024-01-02 00:00:00',
  ]);
  expect(await lines("SELECT count(*) FROM read_files('c.xlsx')")).toEqual(['2']);
  await expect(lines("SELECT * FROM read_files('b.xlsx')")).rejects.toThrow('not an .xlsx workbook');
});

test("a sheet's totals are not data", async () => {
  const { write, lines } = await pipelineWorkspace();
  const data = [
    ['item', 'fare'],
    ['a', 1.5],
    ['b', 2],
  ];
  const table = {
    'xl/_rels/declared.xml.rels':
      '<Relationships><Relationship Id="t" Type="x/table" Target="/xl/tables/1.xml"/></Relationships>',
    'xl/tables/1.xml': '<table ref="A1:B4" totalsRowCount="1"/>',
  };
  const sheets = {
    declared: [...data, ['Mittel', 1.75]],
    summed: [...data, ['', { formula: 'SUM(B2:B3)', result: 3.5 }]],
    grouped: [...data.slice(0, 2), ['a Total', { formula: 'SUBTOTAL(9,$B$2:$B$2)', result: 1.5 }], data[2]],
    typed: [...data, ['Total', 3.5]],
    numbered: [
      ['id', 'item', 'fare'],
      [1, 'a', 1.5],
      [2, 'b', 2],
      [3, 'Total', 7],
    ],
    company: [...data, ['Total', 7]],
    running: [
      ['item', 'fare', 'so_far'],
      ['a', 1.5, 1.5],
      ['b', 2, { formula: 'SUM(B2:B2)', result: 1.5 }],
    ],
  };
  await write({ 'a.xlsx': workbook(sheets, table) });
  for (const sheet of Object.keys(sheets)) {
    expect([sheet, await lines(`SELECT item, fare FROM read_files('a.xlsx', sheet => '${sheet}')`)]).toEqual([
      sheet,
      ['a|1.5', 'b|2', ...(['numbered', 'company'].includes(sheet) ? ['Total|7'] : [])],
    ]);
  }
});

test('Avro files are read each by its own schema, and files with no extension by their bytes', async () => {
  const { write, lines } = await pipelineWorkspace();
  const id = { name: 'id', type: 'long' };
  const price = {
    name: 'price',
    type: ['null', { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 }],
  };
  const file = (fields, row) =>
    writeRecords({ type: 'record', name: 'r', fields }, [row], { exactLongs: true, deflate: true });
  const first = await file([id], { id: 2n ** 60n });
  await write({
    'avro/1.avro': first,
    'avro/2.avro': await file([id, price], { id: 2n, price: Buffer.from('07cf', 'hex') }),
    'cut.avro': first.subarray(0, -3),
    'firehose/2024/shop-1-ab12': '{"id":1,"v":"}{"}{"id":2}',
    'firehose/2024_$folder$': 'x',
    'lines.log': 'a,b\r\n\r\nc\r\n',
  });
  expect(await lines("SELECT id, string(price) FROM read_files('avro')")).toEqual([
    `${2n ** 60n}|null`,
    '2|19.99',
  ]);
  await expect(lines('SELECT * FROM avro.`cut.avro`')).rejects.toThrow('cut off');
  expect(await lines("SELECT * FROM read_files('firehose')")).toEqual(['1|}{', '2|null']);
  expect(await lines('SELECT value FROM text.`lines.log`')).toEqual(['a,b', '', 'c']);
});

test("Avro's names may have spaces and any letters", async () => {
  const { write, sql } = await pipelineWorkspace();
  const file = (fields, row) =>
    writeRecords({ type: 'record', name: 'Käufe', fields }, [row], { adapt: withSafeNames });
  const part = {
    type: 'record',
    name: 'part',
    fields: [{ name: '名', type: { type: 'map', values: 'int' } }],
  };
  const int = (name) => ({ name, type: 'int' });
  await write({
    'a.avro': await file(
      [
        int('Order ID'),
        { name: 'größe', type: { type: 'enum', name: 'size', symbols: ['klein', 'groß'] } },
        { name: 'parts', type: ['null', { type: 'array', items: part }] },
      ],
      { f0: 7, f1: 'gro_223', f2: [{ f0: { f0: 1 } }] },
    ),
    'b.avro': await file([int('id'), int('ID')], { f0: 1, f1: 2 }),
  });
  expect(await sql("SELECT `Order ID`, `größe`, to_json(parts) AS parts FROM read_files('a.avro')")).toEqual([
    { 'Order ID': 7, größe: 'groß', parts: '[{"名":{"f0":1}}]' },
  ]);
  await expect(sql("SELECT * FROM read_files('b.avro')")).rejects.toThrow('two fields named ID');
});

test('a column without a name, in Parquet or SQLite, is named by its place', async () => {
  const { session, folder, sql } = await pipelineWorkspace();
  const file = path.join(folder, 'a.parquet');
  await session.withContext('', ({ job }) =>
    job.duck.run(`COPY (SELECT 1 AS id, 'kept' AS blank) TO '${file}'`),
  );
  await editSchema(file, (element) => {
    if (String(element.bytes(ELEMENT.name)) === 'blank') element.replace(ELEMENT.name, Buffer.alloc(0));
  });
  const database = new (loadSqlite())(path.join(folder, 'a.db'));
  database.exec(`CREATE TABLE t (id, ""); INSERT INTO t VALUES (1, 'kept')`).close();
  for (const source of ["read_files('a.parquet')", "read_sqlite('a.db')"])
    expect(await sql(`SELECT _c1 FROM ${source}`)).toEqual([{ _c1: 'kept' }]);
});

test('a dead letter from an Avro file is replayed by its schema', async () => {
  const { sql, write, run, lines } = await pipelineWorkspace();
  const fields = [
    { name: 'id', type: ['null', 'int'] },
    { name: 'day', type: { type: 'int', logicalType: 'date' } },
  ];
  await write({
    'in/1.avro': await writeRecords({ type: 'record', name: 'r', fields }, [
      { id: 1, day: 1 },
      { id: null, day: 2 },
    ]),
  });
  await sql(
    "CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM STREAM read_files('in', deadLetterTable => 'dead') KEYS (id) SEQUENCE BY day",
  );
  await run();
  await sql(
    `UPDATE dead SET payload = replace(payload, '"id":null', '"id":2'); CALL replay_dead_letters('p')`,
  );
  expect(await lines('SELECT id, string(day) FROM t ORDER BY id')).toEqual(['1|1970-01-02', '2|1970-01-03']);
});

test("a sink's Parquet takes Debezium's types from its footer", async () => {
  const { session, folder, lines } = await pipelineWorkspace();
  const at = { name: 'at', type: { type: 'long', 'connect.name': 'io.debezium.time.MicroTimestamp' } };
  const avro = {
    type: 'record',
    name: 'e',
    fields: [{ name: 'after', type: { type: 'record', name: 'v', fields: [at] } }],
  };
  await session.withContext('', ({ job }) =>
    job.duck
      .run(`COPY (SELECT 'c' AS op, {lsn: 5} AS source, {"at": 86400000000, n: 1234567890123456789.25::DECIMAL(30,2)} AS after)
      TO '${folder}/e.parquet' (KV_METADATA {'parquet.avro.schema': '${JSON.stringify(avro)}'})`),
  );
  expect(
    await lines("SELECT string(at), string(n) FROM read_files('e.parquet', format => 'debezium')"),
  ).toEqual(['1970-01-02 00:00:00|1234567890123456789.25']);
});

test("a DMS load's header is found before any change file has come", async () => {
  const { write, lines } = await pipelineWorkspace();
  await write({ 'a/LOAD00000001.csv': 'id,name\n1,lamp\n', 'b/LOAD00000001.csv': 'lamp,red\ndesk,blue\n' });
  expect(await lines("SELECT id, name FROM read_files('a', format => 'dms')")).toEqual(['1|lamp']);
  expect(await lines("SELECT _c0 FROM read_files('b', format => 'dms')")).toEqual(['lamp', 'desk']);
});

test('read_sqlite keeps the types that fit, and a pipeline follows its snapshots', async () => {
  const { folder, sql, run, lines } = await pipelineWorkspace();
  const database = new (loadSqlite())(path.join(folder, 'shop.db'));
  database.exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, price DECIMAL(9,2), ok BOOLEAN, at DATETIME, odd INTEGER, b BLOB, r REAL);
    INSERT INTO t VALUES (9007199254740993, 19.99, 1, '2024-01-02 03:04:05', 'x', x'00ff', 0.1 + 0.2), (2, 3, 0, NULL, 4, NULL, 1e300)`);
  const source = "read_sqlite('shop.db', table => 't')";
  expect(await lines(`SELECT id, string(price), ok, string(at), odd, hex(b), r FROM ${source}`)).toEqual([
    '2|3.00|false|null|4|null|1e+300',
    '9007199254740993|19.99|true|2024-01-02 03:04:05|x|00FF|0.30000000000000004',
  ]);
  await expect(sql("SELECT * FROM read_sqlite('shop.db', table => 'u')")).rejects.toMatchObject({
    hint: expect.stringContaining('It has t.'),
  });

  await sql(`CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM SNAPSHOT ${source} KEYS (id)`);
  await run();
  expect(await run()).toEqual([]);
  database.exec('DELETE FROM t WHERE id = 2; UPDATE t SET price = 5');
  await run();
  expect(await sql(`CHECK TABLE t AGAINST ${source}`)).toEqual([]);
  database.exec('DELETE FROM t').close();
  await run();
  expect(await lines('SELECT count(*) FROM t')).toEqual(['0']);
});

test('a pipeline takes each file or subfolder as one snapshot, in order of name', async () => {
  const { sql, write, run, lines } = await pipelineWorkspace();
  await sql(
    "CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM SNAPSHOT STREAM read_files('in') KEYS (id) STORED AS SCD TYPE 2",
  );
  await write({
    'in/9.csv': 'id,v\n1,a\n2,b\n',
    'in/10/part-0.csv': 'id,v\n1,c\n',
    'in/10/part-1.csv': 'id,v\n3,d\n',
  });
  await run();
  expect(await lines('SELECT id, v, __START_AT, __END_AT FROM t ORDER BY v')).toEqual([
    '1|a|1|2',
    '2|b|1|2',
    '1|c|2|null',
    '3|d|2|null',
  ]);
  await write({ 'in/8.csv': 'id,v\n' });
  await expect(run()).rejects.toThrow('sorts before 10');
});

test.each(['hudi-cow', 'hudi-mor'] as const)(
  'type 2 on %s takes a nested key and a sequence of two parts',
  async (kind) => {
    const { sql, lines } = await pipelineWorkspace();
    const apply = (rows) =>
      sql(`APPLY CHANGES INTO t ${using(kind)} FROM (SELECT named_struct('id', id) AS head, v, ts, k FROM VALUES ${rows} AS e(id, v, ts, k))
      KEYS (head.id) SEQUENCE BY ts, k STORED AS SCD TYPE 2`);
    await apply("(1, 'a', 1, 1), (1, 'c', 2, 0)");
    await apply("(1, 'b', 1, 2)");
    expect(await lines('SELECT head_id, v, __END_AT.ts, __END_AT.k FROM t ORDER BY v')).toEqual([
      '1|a|1|2',
      '1|b|2|0',
      '1|c|null|null',
    ]);
    expect(await sql("CHECK TABLE t AGAINST (SELECT 1 AS head_id, 'c' AS v)")).toEqual([]);
  },
);

test("the parts of one export never delete each other's rows", async () => {
  const { sql, write, run, lines } = await pipelineWorkspace();
  const create = (option = '') =>
    sql(
      `CREATE OR REPLACE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM SNAPSHOT STREAM read_files('in'${option}) KEYS (id)`,
    );
  const rows = () => lines('SELECT id, v FROM t ORDER BY id');
  await create();
  await write({ 'in/1_part1.csv': 'id,v\n1,a\n', 'in/1_part2.csv': 'id,v\n2,a\n' });
  await run();
  expect(await rows()).toEqual(['1|a', '2|a']);

  await write({ 'in/2-000.csv': 'id,v\n1,b\n', 'in/2-001.csv': 'id,v\n2,b\n' });
  await expect(run()).rejects.toThrow(/2-001.csv .* lacks the keys of 2-000.csv/);
  expect(await rows()).toEqual(['1|a', '2|a']);
  await run(SET_ALL_ASIDE);
  expect(await rows()).toEqual(['2|b']);

  await write({ 'in/2-002.csv': 'id,v\n' });
  await expect(run()).rejects.toThrow('parts of one export');
  await create(', wholeSnapshots => true');
  await run();
  expect(await rows()).toEqual([]);
});

test.each([
  ['numbered parts', ['1_part1.csv', '1_part2.csv'], ['2_part1.csv', '2_part2.csv'], 4],
  ['parts in a subfolder', ['1/a.csv', '1/b.csv'], ['2/a.csv', '2/b.csv'], 4],
  ['a table that outgrew one file', ['1.csv'], ['2_part1.csv', '2_part2.csv'], 40],
  ['parts with a longer name', ['1.csv'], ['2-a.csv', '2-b.csv'], 4],
])('the first part of an export deletes no rows when it comes alone: %s', async (_, first, [a, b], count) => {
  const { sql, write, run, lines } = await pipelineWorkspace();
  await sql(
    "CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM SNAPSHOT STREAM read_files('in') KEYS (id)",
  );
  const part = (v, n, of) =>
    `id,v\n${Array.from({ length: count / of }, (__, i) => `${i * of + n},${v}\n`).join('')}`;
  const rows = () => lines('SELECT v, count(*) FROM t GROUP BY v');
  await write(Object.fromEntries(first.map((name, n) => [`in/${name}`, part('old', n, first.length)])));
  await run();
  await write({ [`in/${a}`]: part('new', 0, 2) });
  await expect(run()).rejects.toThrow('may be only the first part');
  expect(await rows()).toEqual([`old|${count}`]);
  await write({ [`in/${b}`]: part('new', 1, 2) });
  const isGrouped = !b.includes('-');
  await (isGrouped ? run() : expect(run()).rejects.toThrow('parts of one export'));
  expect(await rows()).toEqual([`${isGrouped ? 'new' : 'old'}|${count}`]);
});

test('a snapshot that has shrunk is taken if it is small, marked as done or vouched for', async () => {
  const { sql, write, run, lines } = await pipelineWorkspace();
  await sql(
    "CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM SNAPSHOT STREAM read_files('in') KEYS (id)",
  );
  for (const [name, count, marker, option] of [
    [1, 200],
    [2, 150],
    [3, 50, '_SUCCESS'],
    [4, 4, '', SET_ALL_ASIDE],
    [5, 1],
  ]) {
    const ids = Array.from({ length: count }, (_, id) => id);
    await write({
      [`in/${name}/a.csv`]: `id\n${ids.join('\n')}\n`,
      ...(marker && { [`in/${name}/${marker}`]: '' }),
    });
    await run(option);
    expect(await lines('SELECT count(*) FROM t')).toEqual([`${count}`]);
  }
});

test("DMS's Parquet keeps the digits of a decimal that is wider than 38", async () => {
  const { session, folder, sql, write, run, lines } = await pipelineWorkspace();
  const parquet = async (name, columns, digits) => {
    const file = path.join(folder, 'in', name);
    const bytes = BigInt.asUintN(224, digits * 10n ** 12n)
      .toString(16)
      .padStart(56, '0');
    await write({ [`in/${name}`]: '' });
    await session.withContext('', ({ job }) =>
      job.duck.run(`COPY (SELECT ${columns}, unhex('${bytes}') AS n) TO '${file}'`),
    );
    await editSchema(file, (element) => {
      if (String(element.bytes(ELEMENT.name)) !== 'n') return;
      element.setInt(ELEMENT.convertedType, CONVERTED.decimal);
      element.setInt(ELEMENT.precision, 65);
      element.setInt(ELEMENT.scale, 30);
    });
  };
  await sql(
    "CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM STREAM read_files('in', format => 'dms') KEYS (id) SEQUENCE BY _position",
  );
  await parquet('LOAD00000001.parquet', 'unnest([1, 2, 3]) AS id', 12345678901234567890123456789012345678n);
  await run();
  await parquet('20240102-030405000.parquet', "unnest(['U', 'D']) AS Op, unnest([2, 3]) AS id", -1n);
  await run();
  await sql(
    "APPLY CHANGES INTO u USING delta FROM read_files('in', format => 'dms') KEYS (id) SEQUENCE BY _position",
  );
  for (const table of ['t', 'u']) {
    expect(await lines(`SELECT id, string(n) FROM ${table} ORDER BY id`)).toEqual([
      '1|12345678901234567890.123456789012345678',
      '2|-0.000000000000000001',
    ]);
  }
});
