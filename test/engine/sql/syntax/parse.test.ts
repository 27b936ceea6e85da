import { describe, expect, test } from 'vitest';
import { typeName } from '../../../../engine/core/types.ts';
import { quoteName, quoteString } from '../../../../engine/sql/syntax/names.ts';
import {
  parseDataType,
  parseExpression,
  parseName,
  parseSchema,
  parseScript,
  parseStatement,
} from '../../../../engine/sql/syntax/parse.ts';
import { textOf } from '../../../../engine/sql/syntax/place.ts';
import { endsStatement, tokenize } from '../../../../engine/sql/syntax/tokens.ts';
import { SAMPLES } from './samples.ts';

const withoutSpans = (tree: unknown) =>
  JSON.stringify(tree, (key, value) =>
    key === 'span' ? undefined : typeof value === 'bigint' ? `${value}` : value,
  );

function failure(text: string) {
  try {
    parseScript(text);
  } catch (error: any) {
    return error;
  }
  throw new Error(`${text} parsed`);
}

test.for(SAMPLES)('%s parses, with a span that covers it', (text) => {
  expect(parseScript(`/* a /* b */ */ ${text}; -- c`).map(({ span }) => span)).toEqual([
    { start: 16, end: 16 + text.length },
  ]);
});

describe('expressions', () => {
  test.for([
    ['a OR b AND NOT c = d', 'a OR (b AND (NOT (c = d)))'],
    ['a - b - c * d', '(a - b) - (c * d)'],
    ['a | b ^ c & d << e + f', 'a | (b ^ (c & (d << (e + f))))'],
    ['a || b = c', '(a || b) = c'],
    ['a >>> 1 > b', '(a >>> 1) > b'],
    ['a BETWEEN 1 AND 2 AND b', '(a BETWEEN 1 AND 2) AND b'],
    ['-a[0].b::int', '-(CAST((a[0]).b AS INT))'],
    ['a -1', 'a - (1)'],
    ['a == b', 'a = b'],
    ['a IS DISTINCT FROM b', 'NOT (a <=> b)'],
    ["TRIM(LEADING 'x' FROM a)", "ltrim('x', a)"],
    ['EXTRACT(YEAR FROM a)', "extract('YEAR', a)"],
    ['SUBSTRING(a FROM 1 FOR 2)', 'substring(a, 1, 2)'],
    ['POSITION(a IN b)', 'position(a, b)'],
    ['date_add(HOUR, 1, a)', "timestampadd('HOUR', 1, a)"],
    ["INTERVAL '1 2:03' DAY TO MINUTE", 'INTERVAL 1 DAY 2 HOURS 3 MINUTES'],
    ["INTERVAL -'1-2' YEAR TO MONTH", "INTERVAL '-1 year -2 months'"],
    ['INTERVAL 1.5 SECONDS', 'INTERVAL 1500 MILLISECONDS'],
  ])('%s is %s', ([text, plain]) => {
    const tree = (sql: string) =>
      JSON.parse(withoutSpans(parseExpression(sql)), (key, value) =>
        key === 'distinct' ? undefined : value,
      );
    expect(tree(text)).toEqual(tree(plain));
  });

  test.for([
    ['-2147483648', 'int', '-2147483648'],
    ['2147483648', 'bigint', '2147483648'],
    ['9223372036854775808', 'decimal(19,0)', '9223372036854775808'],
    ['0.050', 'decimal(3,3)', '0.050'],
    ['12.', 'decimal(2,0)', '12'],
    ['1.5e2BD', 'decimal(3,0)', '150'],
    ['1e3', 'double', '1e3'],
    ['007Y', 'tinyint', '7'],
    ["X'abc'", 'binary', '0abc'],
    [String.raw`'a\tb\u00e9\101\%\q' "c"`, 'string', 'a\tbéA\\%qc'],
    [String.raw`r'a\tb'`, 'string', 'a\\tb'],
  ])('%s is a literal of type %s', ([text, type, value]) => {
    const literal: any = parseExpression(text);
    expect([typeName(literal.type), literal.text]).toEqual([type, value]);
  });

  test('a unit name is a column in the two-argument date_add', () => {
    expect(parseExpression('date_add(day, 1)')).toMatchObject({
      name: 'date_add',
      args: [{ kind: 'column' }, {}],
    });
  });
});

test('types nest, and a schema has two spellings', () => {
  expect(typeName(parseDataType('ARRAY<MAP<STRING,STRUCT<a:DEC(5),b LONG>>>'))).toBe(
    'array<map<string,struct<a:decimal(5,0),b:bigint>>>',
  );
  expect(parseSchema('a INT NOT NULL, `b c` DATE')).toEqual(
    parseSchema('STRUCT<a: INT NOT NULL, `b c`: DATE>'),
  );
});

test('each clause of a rule has its own span', () => {
  const clauses = {
    using: "USING hudi LOCATION '/t'",
    from: 'FROM (SELECT 1) e',
    keys: 'KEYS (a, b)',
    ignoreNullUpdates: 'IGNORE NULL UPDATES',
    deleteWhen: "APPLY AS DELETE WHEN (op = 'D')",
    sequenceBy: 'SEQUENCE BY struct(ts, offset)',
    columns: 'COLUMNS * EXCEPT (op)',
    storedAs: 'STORED AS SCD TYPE 2',
    trackHistory: 'TRACK HISTORY ON c',
  };
  const text = `AUTO CDC INTO t ${Object.values(clauses).join('\n  ')}`;
  const rule: any = parseStatement(text);
  for (const [name, clause] of Object.entries(clauses)) expect(textOf(text, rule[name])).toBe(clause);
  expect(rule.sequenceBy.expressions.map((part: any) => textOf(text, part))).toEqual(['ts', 'offset']);
});

test.for([
  ['SET a.b-c = org.x.Y$Z', 'a.b-c', 'org.x.Y$Z'],
  ["SET `a.b`='x;y' -- why", 'a.b', 'x;y'],
  ['SET path=s3a://bucket/a b/', 'path', 's3a://bucket/a b/'],
  ["SET files = '/data/*.csv'", 'files', '/data/*.csv'],
  ['SET a =', 'a', ''],
  ['SET a', 'a', undefined],
])('%s is taken as typed', ([text, key, value]) => {
  expect(parseScript(`${text}\n; SELECT 1`)[0]).toMatchObject({ key, value });
});

test.for([
  ['SELECT a,\n  FROM t', 2, 3, 'Expected an expression, but found "FROM".'],
  ['SELECT (1 + 2', 1, 14, 'Expected a comma or ")", but found the end of the text.'],
  ["SELECT 1;\r\nSELECT 'a", 2, 8, 'This string has no closing quote.'],
  ['SELECT 1\nSELECT 2', 2, 1, 'Expected the end of the statement, but found "SELECT".'],
  ['SET a = b\nSET c = d', 2, 1, 'Expected ";", but found "SET".'],
  ['CREATE TABLE t (a TEXT)', 1, 19, 'Expected a type, but found "TEXT".'],
  ['SELECT 300Y', 1, 8, '300 does not fit in tinyint.'],
  ['SELECT INTERVAL 1 MONTH 1 DAY', 1, 8, 'An interval cannot mix years or months with smaller units.'],
  ['APPLY CHANGES INTO t FROM e KEYS (a)', 1, 37, 'Expected SEQUENCE BY, but found the end of the text.'],
  [
    'MERGE INTO t USING s ON a WHEN MATCHED THEN DELETE WHEN MATCHED THEN DELETE',
    1,
    52,
    'No row can reach this clause.',
  ],
] as const)('%j fails at %i:%i', ([text, line, column, message]) => {
  expect(failure(text)).toMatchObject({ code: 'syntax', message, place: { line, column } });
});

test.for([
  ['SELECT * FROM t TABLESAMPLE (1 PERCENT)', 'TABLESAMPLE'],
  ['CREATE INDEX i ON t (a)', 'CREATE INDEX'],
  ['CREATE TABLE t (a INT) CLUSTERED BY (a) INTO 2 BUCKETS', 'CLUSTERED BY'],
  ['LOAD DATA INPATH x', 'LOAD DATA'],
])('%s is refused by name', ([text, name]) => {
  expect(failure(text)).toMatchObject({ code: 'unsupported', message: `${name} is not supported.` });
});

test.for(['plain', 'from', 'a`b', 'a.b', '1st', "it's \\ \n"])('quoting %j can be read back', (text) => {
  expect(parseName(quoteName(text)).parts).toEqual([text]);
  expect(parseExpression(quoteName(text))).toMatchObject({ parts: [text] });
  expect(parseExpression(quoteString(text))).toMatchObject({ text });
});

test('unfinished text still gives tokens, and tells a prompt to wait', () => {
  expect(tokenize("a 1.5 'b").map(({ kind, unclosed }) => [kind, unclosed])).toEqual([
    ['word', undefined],
    ['number', undefined],
    ['string', true],
  ]);
  expect(['a;', 'a; -- b', "a ';", 'a; /* b', 'a'].map(endsStatement)).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});

test.each([
  'CREATE TABLE t (s STRUCT<k: INT>) PARTITIONED BY (s.k)',
  'CREATE TABLE t USING iceberg PARTITIONED BY (bucket(4, s.k))',
  'ALTER TABLE t ADD PARTITION FIELD s.k',
  'APPLY CHANGES INTO t USING hudi PARTITIONED BY (id, s.k) FROM e KEYS (id) SEQUENCE BY id',
])('a nested field is refused as a partition by name: %s', (text) => {
  expect(() => parseScript(text)).toThrow('Partitioning by the nested field s.k');
});
