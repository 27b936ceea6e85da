import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { editFooter, ELEMENT, FILE } from '../../../engine/codecs/parquet/footer.ts';
import { parseSchema } from '../../../engine/sql/syntax/parse.ts';
import { read } from './support.ts';

const json = (content, options = {}) => read({ 'a.json': content }, options);
const OBJECTS = [
  { id: '007', stops: [{ at: 1 }] },
  { id: '7', stops: [], fare: 2.5 },
];
const LINES = OBJECTS.map((object) => JSON.stringify(object)).join('\n');

test.each([
  ['lines', LINES],
  ['a mark, CRLF and blank lines', `\ufeff${LINES.replace('\n', '\r\n\r\n')}\r\n`],
  ['CR', LINES.replace('\n', '\r')],
  ['gzip', gzipSync(LINES)],
  ['an array', JSON.stringify(OBJECTS, null, 2)],
  ['indented objects', OBJECTS.map((object) => JSON.stringify(object, null, 2)).join('\n')],
  ['keys in another case', LINES.replace('"id":"7"', '"ID":"7"')],
])('reads %s', async (_, content) => {
  expect(await json(content)).toMatchObject({
    columns: 'id string, stops array<struct<at:bigint>>, fare double',
    rows: ["007|[{'at': 1}]|∅", '7|[]|2.5'],
  });
});

test('keeps every digit, at any depth', async () => {
  const content = String.raw`{"a":9007199254740993,"b":18446744073709551615,"c":{"d":[12345678901234567.891]},"e":"x\" 1.5"}
    {"a":-1,"b":1,"c":{"d":[0.5]},"f":0.30000000000000004}`;
  expect(await json(content)).toMatchObject({
    columns: 'a bigint, b decimal(38,0), c struct<d:array<decimal(38,3)>>, e string, f double',
    rows: [
      "9007199254740993|18446744073709551615|{'d': [12345678901234567.891]}|x\" 1.5|∅",
      "-1|1|{'d': [0.500]}|∅|0.30000000000000004",
    ],
  });
});

test('the last record has a say in the types', async () => {
  const { columns, rows } = await json(`${'{"a":1,"b":1}\n'.repeat(30_000)}{"a":2.9,"b":"007","c":true}`);
  expect([columns, rows.at(-1)]).toEqual(['a double, b string, c boolean', '2.9|007|true']);
});

test.each([
  ['{"a":1}\n\n{"a":\n{"a":2}\n', 'not valid JSON', 3],
  ['{"a":\n{"a":2}\n', 'not valid JSON', 1],
  ['{"a":1},{"a":2}\n', 'not valid JSON', 1],
  ['{"a":1}\n5\n', 'not a JSON object', 2],
  ['{"a":1,"A":2}\n', 'different values for a and A', 1],
])('%j stops with its line', async (content, message, line) => {
  await expect(json(content)).rejects.toMatchObject({
    message: expect.stringContaining(message),
    place: { line },
  });
});

test('keys that cannot be columns are refused, and can be read as a map', async () => {
  await expect(json('{"tags":{"":1}}')).rejects.toThrow('an empty key');
  expect((await json('{"tags":{"":1}}', { hints: parseSchema('tags MAP<STRING,INT>') })).rows).toEqual([
    "{''=1}",
  ]);
});

test('long numbers keep their digits under any key, in either case', async () => {
  const content = String.raw`{"n":{"*":1,"\n":0.5},"a":1}
    {"n":{"*":18446744073709551615,"\n":1.123456789012345678901},"A":18446744073709551615}`;
  expect((await json(content)).columns).toBe('n struct<*:decimal(38,0),\n:decimal(38,21)>, a decimal(38,0)');
});

test('deep values stay text, up to a limit', async () => {
  const nested = (depth) => `{"a":${'['.repeat(depth - 1)}"]"${']'.repeat(depth - 1)}}`;
  const { columns } = await json(nested(1000));
  expect(columns).toBe(`a ${'array<'.repeat(14)}string${'>'.repeat(14)}`);
  await expect(json(nested(1001))).rejects.toThrow('nested over 1000 levels');
});

test('an array that is cut off is refused', async () => {
  await expect(json('[{"a":1},{"a":2}')).rejects.toThrow('cut off');
  await expect(json('[{"a":1},{"a":')).rejects.toThrow('cut off');
});

test('declared types are converted exactly, or refused', async () => {
  const hints = parseSchema('fare DECIMAL(9,2), at TIMESTAMP, tags MAP<STRING,INT>');
  const { rows } = await json('{"fare":19.99,"at":"2024-01-02T03:04:05Z","tags":{"a":1}}', { hints });
  expect(rows).toEqual(['19.99|2024-01-02 03:04:05+00|{a=1}']);
  await expect(json('{"fare":19.999}', { hints })).rejects.toThrow('does not fit decimal(9,2)');
  await expect(json('{"tags":{"a":1.5}}', { hints })).rejects.toThrow('does not fit map');
});

const parquet =
  (...queries) =>
  async (job, folder) => {
    for (const [i, query] of queries.entries())
      await job.duck.run(`COPY (${query}) TO '${folder}/${i}.parquet'`);
  };

test('Parquet files merge by name into types that lose nothing', async () => {
  expect(await read(parquet('SELECT 1 AS qty', "SELECT 'x' AS note, 1.6 AS QTY"))).toMatchObject({
    columns: 'qty decimal(11,1), note string',
    rows: ['1.0|∅', '1.6|x'],
  });
  const clash = parquet('SELECT 1 AS id', "SELECT '007' AS id");
  await expect(read(clash)).rejects.toThrow('The column id was int, but is string in');
  expect((await read(clash, { hints: parseSchema('id STRING') })).rows).toEqual(['1', '007']);
  await expect(read(parquet('SELECT 2.9 AS qty'), { hints: parseSchema('qty INT') })).rejects.toThrow(
    'does not fit int',
  );
  await expect(read({ 'a.parquet': 'id,name\n1,a longer line' })).rejects.toThrow('a.parquet is not Parquet');
});

test('a Parquet file with a geometry is refused for its type, not as damaged', async () => {
  const shapes = (job, folder) =>
    job.duck.run(
      `COPY (SELECT 'POINT(1 2)'::GEOMETRY AS g) TO '${folder}/a.parquet' (GEOPARQUET_VERSION 'V2')`,
    );
  await expect(read(shapes)).rejects.toThrow('The column type GEOMETRY is not supported');
});

test.each([
  ['a member too many', (footer) => footer.structs(FILE.schema)[0].replace(ELEMENT.children, 2)],
  ['no count of rows', (footer) => footer.fields.delete(FILE.rows)],
])('a Parquet file whose footer has %s is named', async (_, damage) => {
  const damaged = async (job, folder) => {
    await parquet('SELECT 1 AS only_in_a_damaged_file')(job, folder);
    await editFooter(`${folder}/0.parquet`, damage);
  };
  await expect(read(damaged)).rejects.toThrow('0.parquet is not Parquet');
});

test('Parquet bytes that are declared as text are decoded', async () => {
  const hints = parseSchema('name STRING');
  expect((await read(parquet("SELECT encode('é''\\') AS name"), { hints })).rows).toEqual(["é'\\"]);
  await expect(read(parquet("SELECT unhex('ff') AS name"), { hints })).rejects.toThrow('does not fit string');
});

test('with a decimal comma, a column of both numbers and strings takes only what reads one way', async () => {
  const options = { decimal: ',', hints: parseSchema('n DOUBLE') };
  expect((await read({ 'a.json': '{"n":2.5}\n{"n":"3,5"}' }, options)).rows).toEqual(['2.5', '3.5']);
  await expect(read({ 'a.json': '{"n":1.234}\n{"n":"3,5"}' }, options)).rejects.toThrow("holds '1.234'");
});

test("a pattern's year has four digits, and its fraction may be short", async () => {
  const options = { timestampFormat: 'dd/MM/yyyy ss.SSS', hints: parseSchema('at TIMESTAMP_NTZ') };
  const at = async (text) => (await read({ 'a.json': `{"at":"${text}"}` }, options)).rows;
  expect(await at('01/02/2024 03.5')).toEqual(['2024-02-01 00:00:03.5']);
  expect(await at('01/02/0024 03.005')).toEqual(['0024-02-01 00:00:03.005']);
  await expect(at('01/02/24 03.500')).rejects.toThrow('does not fit');
});

test("a pattern's optional sections may be left out", async () => {
  const options = {
    timestampFormat: "d/M/yyyy[ 'at' HH:mm:ss[.SSS]][XXX]",
    hints: parseSchema('at TIMESTAMP'),
  };
  const at = (...texts) => read({ 'a.json': texts.map((text) => `{"at":"${text}"}`).join('\n') }, options);
  const { rows } = await at('1/2/2024', '01/02/2024 at 03:04:05', '1/2/2024 at 03:04:05.25+01:00');
  expect(rows).toEqual(['2024-02-01 00:00:00+00', '2024-02-01 03:04:05+00', '2024-02-01 02:04:05.25+00']);
  await expect(at('1/2/2024 at 03:04')).rejects.toThrow('does not fit');
});

test('a two-digit year is in this century, as on Spark', async () => {
  const at = async (text, timestampFormat) =>
    (
      await read(
        { 'a.json': `{"at":"${text}"}` },
        { timestampFormat, hints: parseSchema('at TIMESTAMP_NTZ') },
      )
    ).rows;
  expect(await at('29/02/72', 'dd/MM/yy')).toEqual(['2072-02-29 00:00:00']);
  expect(await at('01/01/00', 'dd/MM/yy')).toEqual(['2000-01-01 00:00:00']);
  await expect(at('01/01/00 +01', 'dd/MM/yy X')).rejects.toThrow('yy beside a zone');
});

test('only the members that have a long number anywhere become decimals', async () => {
  const { columns, rows } = await read({
    'a.json': String.raw`[
      {"short": 1.5, "\u006cong" : 1.5, "in": {"a\"b": 1, "short2": 2}, "list": [1], ":1234567890123456": 1},
      {"short": 2.5, "long"
        : -0.12345678901234567891, "in": {"a\"b": 12345678901234567890, "short2": 3}, "list": [2, 12345678901234567891],
        ":1234567890123456": 12345678901234567892}]`,
  });
  expect(columns).toMatch(/^short double, long decimal\(38,20\), in struct<.*decimal\(38,0\),short2:bigint>/);
  for (const digits of [
    '-0.12345678901234567891',
    '12345678901234567890',
    '12345678901234567891',
    '12345678901234567892',
  ])
    expect(rows[1]).toContain(digits);
});

test('each of a hundred members has its own type, also where later lines leave some out', async () => {
  const names = Array.from({ length: 100 }, (_, i) => `m${i}`);
  const line = (valueOf) => JSON.stringify(Object.fromEntries(names.map((name, i) => [name, valueOf(i)])));
  const { columns, rows } = await read({
    'a.json': `${line((i) => i)}\n${line((i) => (i % 3 === 0 ? i + 0.5 : undefined))}\n`,
  });
  expect(columns).toBe(names.map((name, i) => `${name} ${i % 3 === 0 ? 'double' : 'bigint'}`).join(', '));
  expect(rows[1]).toBe(names.map((_, i) => (i % 3 === 0 ? i + 0.5 : '∅')).join('|'));
});
