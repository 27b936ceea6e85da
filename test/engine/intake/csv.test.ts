import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadFiles, requireFiles } from '../../../engine/intake/read-files.ts';
import { parseSchema } from '../../../engine/sql/syntax/parse.ts';
import { tempFolder, testJob } from '../../support/job.ts';
import { read, writeFiles } from './support.ts';

const csv = (content, options = {}) => read({ 'a.csv': content }, options);
const CLEAN = 'id,full_name,fare,day\n007,Zoë,1234.5,2024-02-13\n7,"Lee, ""Al""",2.25,2024-01-02\n';
const SEMICOLONS = 'id;full_name;fare;day\n007;Zoë;1.234,5;13.02.2024\n7;"Lee, ""Al""";2,25;02.01.2024\n';

describe('a file as people save it gives the clean result', () => {
  test.each([
    ['clean', CLEAN],
    ['a German spreadsheet', SEMICOLONS],
    ['tabs', SEMICOLONS.replaceAll(';', '\t')],
    ['sep=', `sep=;\n${SEMICOLONS}`],
    ['a byte-order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['mixed line endings', CLEAN.replace('\n', '\r\n')],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    ['gzip', gzipSync(CLEAN)],
    ['a title', `Fares, by day\n\n${CLEAN}`],
    ['a padded title', `Fares,,,\r\n,,,\r\n${CLEAN.replaceAll('\n', '\r\n')}`],
    ['empty rows', `\n${CLEAN.replaceAll('\n', '\n\n,,,\n  \n')}`],
    ['spaces in the header', CLEAN.replace('id,full_name', ' id , full name')],
    ['spaces after separators', CLEAN.replace(/,(?! )/g, ', ')],
    ['a line break in the header', CLEAN.replace('full_name', '"full\nname"')],
    ['trailing separators', CLEAN.replaceAll('\n', ',\n')],
    ['a repeated header', CLEAN.replace('\n7,', '\nid,full_name,fare,day\n7,')],
    ['day first', CLEAN.replace('2024-02-13', '13/02/2024').replace('2024-01-02', '2/1/2024')],
    ['month first', CLEAN.replace('2024-02-13', '02/13/2024').replace('2024-01-02', '01/02/2024')],
    ['month names', CLEAN.replace('2024-02-13', '13-Feb-2024').replace('2024-01-02', '"January 2, 2024"')],
    ['thousands', CLEAN.replace('1234.5', '"1,234.50"')],
    ["Spark's quotes", CLEAN.replace('""Al""', '\\"Al\\"')],
  ])('%s', async (_, content) => {
    expect(await csv(content)).toMatchObject({
      columns: 'id string, full_name string, fare double, day date',
      rows: ['007|Zoë|1234.5|2024-02-13', '7|Lee, "Al"|2.25|2024-01-02'],
    });
  });
});

test('reports what it detected, and the title that it skipped', async () => {
  const { detected, warnings } = await csv(`Fares\n${SEMICOLONS}`);
  expect(detected).toEqual({
    Format: 'csv',
    Separator: ';',
    Header: 'true',
    'Lines skipped': '1',
    'Decimal mark': ',',
  });
  expect(warnings).toEqual([expect.stringContaining('"Fares"')]);
});

test('keeps every digit', async () => {
  const content =
    'a,b,c,d,e\n9007199254740993,18446744073709551615,0.1,+4912345,0.30000000000000004\n1,1,12345678901234567.89,+1,1e3';
  expect(await csv(content)).toMatchObject({
    columns: 'a bigint, b decimal(38,0), c decimal(38,2), d string, e double',
    rows: [
      '9007199254740993|18446744073709551615|0.10|+4912345|0.30000000000000004',
      '1|1|12345678901234567.89|+1|1000.0',
    ],
  });
});

test('the last row has a say in the types', async () => {
  const { columns, rows } = await csv(`a,b,c\n${'1,1,01/02/2024\n'.repeat(30_000)}007,2.9,13/02/2024\n`);
  expect([columns, rows[0], rows.at(-1)]).toEqual([
    'a string, b double, c date',
    '1|1.0|2024-02-01',
    '007|2.9|2024-02-13',
  ]);
});

test('reads times in their spellings, and leaves nanoseconds as text', async () => {
  const times = [
    '2024-02-13T15:04:05Z',
    '2024-02-13 20:34:05 +05:30',
    '2/13/2024 3:04:05 PM',
    '13 Feb 2024 15:04:05 UTC',
  ];
  const { columns, rows } = await csv(
    `t,n\n${times.map((t) => `${t},2024-01-01 00:00:00.000000800`).join('\n')}`,
  );
  expect(columns).toBe('t timestamp, n string');
  expect(new Set(rows)).toEqual(new Set(['2024-02-13 15:04:05+00|2024-01-01 00:00:00.000000800']));
});

test('the declared unit decides', async () => {
  const hints = parseSchema('t TIMESTAMP');
  expect((await csv('t\n1700000000123', { hints, timestampFormat: 'epoch_millis' })).rows).toEqual([
    '2023-11-14 22:13:20.123+00',
  ]);
  await expect(csv('t\n1700000000123', { hints })).rejects.toThrow(
    "'1700000000123', which does not fit timestamp",
  );
});

test.each([
  ['id,day\n1,01/01/2024\n\n2,01/02/2024\n', "'01/02/2024' in the column day", 4, 'dateOrder'],
  ['id;fare\n"1\n1";5\n2;1.234\n', "'1.234' in the column fare", 4, 'decimal'],
  ['id,fare\n1,"1,234"\n', "'1,234' in the column fare", 2, 'decimal'],
  ['a,b\r\n1,2\r\n\r\nTotal\r\n', '1 cell, not 2', 4, 'remove'],
  ['a,b\n1,2\n1,2,3\n1,2\n', '3 cells, not 2', 3, 'remove'],
  ['a,b\n1,2\n1,"open\n2,3\n', 'quote is not closed', 3, 'escape'],
  ['a,A\n1,2\n', 'two columns named A', 1, 'Rename'],
  ['a;b|c\n1;2|3\n', 'could be the separator', 1, 'sep'],
  [Buffer.from('a,b\n1,x\n2,Zoë\n', 'latin1'), 'not UTF-8', 3, 'encoding'],
])('%j stops with its cause and line', async (content, message, line, hint) => {
  await expect(csv(content)).rejects.toMatchObject({
    message: expect.stringContaining(message),
    place: { line },
    hint: expect.stringContaining(hint),
  });
});

test('an option, or another column, settles an ambiguity', async () => {
  expect((await csv('a;b\n1.234;2,5')).rows).toEqual(['1234|2.5']);
  expect((await csv('a;b\n1.234;01/02/2024', { decimal: '.', dateOrder: 'mdy' })).rows).toEqual([
    '1.234|2024-01-02',
  ]);
  expect((await csv('a,b\n1.234,x')).rows).toEqual(['1.234|x']);
  expect((await csv(Buffer.from('a\nZo\xeb \x80', 'latin1'), { encoding: 'windows-1252' })).rows).toEqual([
    'Zoë €',
  ]);
  expect((await csv('a\n020124', { dateFormat: 'ddMMyy' })).rows).toEqual(['2024-01-02']);
});

test('a declared type never rounds', async () => {
  const schema = parseSchema('id STRING, qty INT');
  expect((await csv('QTY,id\n2.0,a\nN/A,NA', { schema })).rows).toEqual(['a|2', 'NA|∅']);
  for (const qty of ['2.9', '3000000000']) {
    await expect(csv(`a,1\nb,${qty}`, { schema })).rejects.toMatchObject({
      message: `A record is unusable: its column qty holds '${qty}', which does not fit int.`,
      place: { line: 2 },
    });
  }
});

test('a file without a header keeps its first row', async () => {
  expect(await csv('1,,\n2,red,x\n')).toMatchObject({
    columns: '_c0 bigint, _c1 string, _c2 string',
    rows: ['1|∅|∅', '2|red|x'],
  });
});

test('a folder is read in order, by column name, with its partitions', async () => {
  const files = {
    'day=2024-01-02/part-10.csv': 'QTY;id;note\n3;c;new',
    'day=2024-01-02/part-9.csv': 'id,qty\nb,2',
    'day=2024-01-01/g[1].csv': 'id,qty\na,1',
    'day=2024-01-01/empty.csv': '',
    _SUCCESS: 'x',
    '.hidden/a.csv': 'id\nz',
  };
  expect(await read(files)).toMatchObject({
    columns: 'id string, qty bigint, note string, day date',
    rows: ['a|1|∅|2024-01-01', 'b|2|∅|2024-01-02', 'c|3|new|2024-01-02'],
  });
  expect((await read(files, {}, '/*/part-{9,8}.cs?')).rows).toEqual(['b|2|2024-01-02']);
  await expect(read({ 'a.csv': 'a', '_delta_log/0.json': '{}' })).rejects.toThrow('is a delta table');
});

test('names the value that made numbers text, and a row that looks like a total', async () => {
  const { columns, warnings } = await csv(
    'item,fare,seats\na,1,"1,234,567"\nb,(2.50),1\nc,3,1\nTotal,1.5,3\n',
  );
  expect(columns).toBe('item string, fare string, seats bigint');
  expect(warnings).toEqual([
    expect.stringMatching(/fare .* '\(2.50\)' on line 3/),
    expect.stringMatching(/line 5 .* a total/),
  ]);
});

test('rows that cannot be split keep their places among the others', async () => {
  const shapes = [
    '#,a',
    '#,"a\n,b"',
    '#,"q""",',
    '#,NA,NA',
    '#',
    '"#\n"',
    '#,a,b',
    '#,,,b',
    '',
    ',',
    ',,,',
    ' ',
    'id,v',
  ];
  const [job, folder] = [await testJob(), await tempFolder()];
  const files = fc.sample(fc.array(fc.constantFrom(...shapes), { minLength: 8, maxLength: 16 }), {
    seed: 1,
    numRuns: 12,
  });
  let count = 0;
  for (const [i, rows] of files.entries()) {
    const lines = ['id,v', ...rows].map((row) => row.replace('#', () => String(++count)));
    await writeFiles(folder, { [`${i}.csv`]: lines.join(i % 2 ? '\r\n' : '\n') + (i % 3 ? '' : '\n') });
  }
  const options = { separator: ',', header: true, skipRows: 0, nullValue: 'NA' };
  const { originals } = await loadFiles(job, await requireFiles(job, folder), options);
  const rows = await job.duck.rows(`SELECT payload FROM (${originals}) ORDER BY _hp_id`);
  expect(rows.map(({ payload }) => Number(/\d+/.exec(payload)[0]))).toEqual(
    Array.from({ length: count }, (_, i) => i + 1),
  );
});

test('"" is empty text and a bare empty cell is null, unless every cell is quoted', async () => {
  const rows = async (content, options?) => (await csv(content, options)).rows;
  expect(await rows('id,a,b,n\n1,"",,""\n2,x,y,5\n')).toEqual(['1||∅|∅', '2|x|y|5']);
  expect(await rows('id, a, b\n1, "", \n2, x, y\n')).toEqual(['1||∅', '2|x|y']);
  expect(await rows('a\n""\n\nx\n')).toEqual(['', 'x']);
  expect(await rows('id,a\n1,""\n2,x\n', { nullValue: '' })).toEqual(['1|∅', '2|x']);
  const quoted = '"id","a"\n"1",""\n"",""\n"2","x"\n';
  expect(await rows(quoted)).toEqual(['1|∅', '2|x']);
  expect(await rows(quoted, { emptyValue: '' })).toEqual(['1|', '∅|', '2|x']);
});

test('a line break inside a cell is kept as it is, however the rows end', async () => {
  const content = 'id,v\r\n1,"a\r\nb"\n2,5" disk\r\n3,"c""\rd"\n';
  expect((await csv(content)).rows).toEqual(['1|a\r\nb', '2|5" disk', '3|c"\rd']);
});

test('a file that has none of the columns of the others stops the read', async () => {
  const files = { 'a.csv': 'id,name\nx,y\n', 'b.csv': 'p,q\nr,s\n' };
  await expect(read(files)).rejects.toThrow('none of the columns');
  expect((await read(files, { header: true })).rows).toEqual(['x|y|∅|∅', '∅|∅|r|s']);
});

test('brackets and other signs in a glob are part of the name', async () => {
  const files = { 'x (1)/a+b.csv': 'id\n1', 'x (2)/c.csv': 'id\n2', 'x 1/a+b.csv': 'id\n3' };
  expect((await read(files, {}, '/x (*)/a+*')).rows).toEqual(['1']);
  expect((await read(files, {}, '/x ([!1])')).rows).toEqual(['2']);
  expect((await read(files, {}, '/**/a+b.csv')).rows).toHaveLength(2);
});

test('each of a hundred columns that are not plain has its own type', async () => {
  const kinds = [
    ['bigint', '7', '8'],
    ['double', '7', '8.5'],
    ['date', '2024-01-31', '2024-02-01'],
    ['string', '7', 'x'],
    ['boolean', 'true', 'false'],
  ];
  const all = Array.from({ length: 100 }, (_, i) => [`n${i}`, ...kinds[i % kinds.length]]);
  const lines = [
    all.map(([name]) => name),
    all.map((own) => own[2]),
    all.map(() => 'N/A'),
    all.map((own) => own[3]),
  ];
  const { columns } = await read({ 'a.csv': lines.join('\n') });
  expect(columns).toBe(all.map(([name, type]) => `${name} ${type}`).join(', '));
});
