import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { field, INT, LONG, STRING, typeName } from '../../../../engine/core/types.ts';
import { typedNull } from '../../../../engine/duck/types.ts';
import {
  parseDataType,
  parseExpression,
  parseQuery,
  parseSchema,
} from '../../../../engine/sql/syntax/parse.ts';
import {
  assign,
  boundsOf,
  evaluateConstant,
  translateCondition,
  translateExpression,
  translateQuery,
} from '../../../../engine/sql/translate/index.ts';
import type { Bound } from '../../../../engine/table/format.ts';
import { openCorpus } from './replay.ts';

let corpus: Awaited<ReturnType<typeof openCorpus>>;
beforeAll(async () => void (corpus = await openCorpus()), 60_000);
afterAll(() => corpus.close());

const translate = (sql: string, environment = corpus.environment()) =>
  translateQuery(parseQuery(sql), environment);
const rows = async (sql: string, environment = corpus.environment()) =>
  corpus.duck.rows((await translate(sql, environment)).sql);
const valueOf = async (sql: string, from = '') => (await corpus.duck.row(`SELECT ${sql} AS v ${from}`)).v;

/** Every name is one table, with a hidden column. It notes the bounds of each scan. */
function spy() {
  const scans: (readonly Bound[])[] = [];
  const asked: string[] = [];
  const table = async ({ name }) => {
    asked.push(name.parts.join('.'));
    return {
      schema: parseSchema('id INT, day DATE, note STRING'),
      hidden: [field('_position', LONG)],
      qualifier: ['shop', name.parts.at(-1)],
      async read(bounds: readonly Bound[]) {
        scans.push(bounds);
        return `SELECT 1, DATE '2024-01-02', '5', 9::BIGINT, 'an extra column' AS _hp1`;
      },
    };
  };
  return { environment: { ...corpus.environment(), table }, scans, asked };
}

async function shown(bounds: readonly Bound[]) {
  const values = (bound: Bound) => Promise.all(bound.values.map((sql) => valueOf(`CAST(${sql} AS VARCHAR)`)));
  return Promise.all(
    bounds.map(
      async (bound) => `${bound.column} ${bound.operator} ${(await values(bound)).map(String).join()}`,
    ),
  );
}

describe('tables', () => {
  test('a hidden column resolves by name, and * leaves it out', async () => {
    const { environment } = spy();
    expect((await translate('SELECT *, t.* FROM t', environment)).schema).toHaveLength(6);
    expect(await rows('SELECT _position AS a, x._position AS b FROM t x(p, q, r)', environment)).toEqual([
      { a: 9n, b: 9n },
    ]);
    await expect(translate('SELECT _position FROM (SELECT * FROM t)', environment)).rejects.toThrow(
      'no column named _position',
    );
  });

  test('a column takes its database as a qualifier, until the table has an alias', async () => {
    const { environment } = spy();
    expect(await rows('SELECT shop.t.id FROM t', environment)).toEqual([{ id: 1 }]);
    await expect(translate('SELECT shop.t.id FROM t u', environment)).rejects.toThrow(
      'no column named shop.t.id',
    );
  });

  test('each mention is resolved and read once, however many passes it takes', async () => {
    const { environment, asked, scans } = spy();
    await translate(
      'WITH c AS (SELECT * FROM a) SELECT (SELECT 1 FROM b) FROM c, c d, a LIMIT 1 + 1',
      environment,
    );
    expect(asked.sort()).toEqual(['a', 'a', 'b']);
    expect(scans).toHaveLength(3);
  });

  test.each([
    ['id = 1 AND 5 > id', ['id in 1', 'id < 5']],
    [`day BETWEEN '2024-01-01' AND date_add('2024-01-01', 2)`, ['day >= 2024-01-01', 'day <= 2024-01-03']],
    ['id IN (1, 2L) AND (id < 1.5)', ['id in 1,2', 'id < 1.5']],
    ['id = 1 OR id = 2', []],
    ['id NOT IN (1) AND id <> 2 AND NOT id = 3 AND id <=> NULL', []],
    ['id = rand() AND id = length(note) AND id = (SELECT 1)', []],
    // These compare the column in another type, whose order is not that of its statistics.
    ['note < 10', []],
    [`day < TIMESTAMP '2024-01-02 12:00:00'`, []],
  ])('WHERE %s gives the bounds %j', async (where, expected) => {
    const { environment, scans } = spy();
    await translate(`SELECT * FROM t WHERE ${where}`, environment);
    expect(await shown(scans[0])).toEqual(expected);
  });

  test.each([
    'SELECT * FROM t a LEFT JOIN (SELECT 1) ON a.id = 7',
    'SELECT * FROM t a WHERE NOT EXISTS (SELECT 1 WHERE a.id = 7)',
    'SELECT * FROM (SELECT * FROM t LIMIT 1) WHERE id = 7',
    'WITH c AS (SELECT * FROM t) SELECT * FROM c a, c b WHERE a.id = 7',
  ])('%s skips no rows of the table', async (sql) => {
    const { environment, scans } = spy();
    await translate(sql, environment);
    expect(scans).toEqual([[]]);
  });
});

describe('expressions in the scope of a statement', () => {
  const target = { alias: 't', qualifier: ['shop', 'orders'], schema: parseSchema('id INT, `a"b` STRING') };
  const source = { alias: 's', qualifier: ['src'], schema: parseSchema('id BIGINT, n INT') };
  const FROM = `FROM (SELECT 1 AS id, 'x' AS "a""b") t, (SELECT 10::BIGINT AS id, 4 AS n) s`;

  test('they have a type, a name and the columns that they read', async () => {
    const result = await translateExpression(
      parseExpression('orders.id + n'),
      [target, source],
      corpus.environment(),
    );
    expect(result).toMatchObject({ type: INT, name: '(id + n)' });
    expect(result.columns.map(({ relation, field }) => `${relation.alias}.${field.name}`)).toEqual([
      't.id',
      's.n',
    ]);
    expect(await valueOf(result.sql, FROM)).toBe(5);
  });

  test('a subquery can read them, also when they are bare', async () => {
    const condition = parseExpression('EXISTS (SELECT 1 FROM teams WHERE team = n * 5 AND `a"b` = "x")');
    const bare = [target, source].map(({ schema }) => ({ schema }));
    for (const scope of [[target, source], bare]) {
      expect(await valueOf(await translateCondition(condition, scope, corpus.environment()), FROM)).toBe(
        true,
      );
    }
  });

  test('bounds are given for the target alone', async () => {
    const condition = parseExpression('orders.id > 3 AND src.id = 4 AND orders.id = src.id');
    expect(await shown(await boundsOf(condition, target, [target, source], corpus.environment()))).toEqual([
      'id > 3',
    ]);
  });

  test.each([
    ['id', 'ambiguous', 'id'],
    ['1 + upper(nope)', 'no column named nope', 'nope'],
    ['n + sum(n)', 'sum cannot be used here', 'sum(n)'],
    ['1 + soundalike(n)', 'soundalike is unknown', 'soundalike(n)'],
    [`1 + CAST(DATE '2020-01-01' AS INT)`, 'date cannot be cast to int', `CAST(DATE '2020-01-01' AS INT)`],
    ['1 + (SELECT 1 FROM nowhere)', 'no table named nowhere', 'nowhere'],
  ])('the error in %s points at its cause', async (text, message, cause) => {
    const error = await translateExpression(
      parseExpression(text),
      [target, source],
      corpus.environment(),
    ).catch((thrown) => thrown);
    expect(error.message).toContain(message);
    expect(text.slice(error.span.start, error.span.end)).toBe(cause);
  });

  test('a constant is read in the time zone of the session', async () => {
    const constant = await evaluateConstant(
      parseExpression(`concat('1970-01-01', ' 05:30:01.5')`),
      corpus.environment('Asia/Kolkata'),
      parseDataType('TIMESTAMP'),
    );
    expect(constant).toMatchObject({ text: '1970-01-01 05:30:01.5', epochMillis: 1500 });
  });
});

describe('store assignment', () => {
  const stored = async (expression: string, type: string, byName = false) => {
    const value = await translateExpression(parseExpression(expression), [], corpus.environment());
    const result = assign(value, field('c', parseDataType(type)), { timeZone: 'UTC', byName });
    expect(typeName(result.type)).toBe(typeName(parseDataType(type)));
    return valueOf(result.sql);
  };

  test('it converts numbers, and anything plain to text', async () => {
    expect([
      await stored('2.9', 'INT'),
      await stored('1e7', 'STRING'),
      await stored('NULL', 'ARRAY<INT>'),
    ]).toEqual([2, '1.0E7', null]);
    await expect(stored('300', 'TINYINT')).rejects.toMatchObject({ code: 'bad-data' });
  });

  test.each([
    [`'1'`, 'INT'],
    ['true', 'INT'],
    ['1', 'TIMESTAMP'],
    ['array(1)', 'STRING'],
    [`array('1')`, 'ARRAY<INT>'],
  ])('it refuses %s for %s', async (expression, type) => {
    await expect(stored(expression, type)).rejects.toThrow('The column c is');
  });

  test('it matches fields by position, or by name at any depth', async () => {
    const [value, type] = ['array(struct(1 AS b, 2 AS A), NULL)', 'ARRAY<STRUCT<a: INT, b: INT>>'];
    expect(await stored(value, type)).toEqual([{ a: 1, b: 2 }, null]);
    expect(await stored(value, type, true)).toEqual([{ a: 2, b: 1 }, null]);
    await expect(stored('array(struct(1 AS a, 2 AS z))', type, true)).rejects.toThrow('no field named z');
  });
});

describe('the generated SQL', () => {
  test.each([
    'upper(_)',
    'CAST(CAST(_ AS DOUBLE) AS STRING)',
    'CAST(round(1.5 / _, 2) AS STRING)',
    `date_format(to_timestamp(_, 'y'), 'y')`,
    `CASE _ WHEN '1' THEN s WHEN '2' THEN s END`,
    `string(_ BETWEEN 'a' AND 'b')`,
    'string(hash(_))',
    `to_json(from_json(_, 'a INT, b INT'))`,
    `transform(array(_), x -> upper(x))[0]`,
    `CAST(CAST(_ AS TIMESTAMP) + INTERVAL 1 DAY AS STRING)`,
  ])('grows in step with the nesting of %s', async (template) => {
    const size = async (depth: number) => {
      const expression = Array.from({ length: depth }).reduce<string>(
        (inner) => template.replace(/\b_\b/, inner),
        's',
      );
      return (await translate(`SELECT ${expression} AS x FROM texts`, corpus.environment('Europe/Oslo'))).sql
        .length;
    };
    expect(await size(12)).toBeLessThan(2.5 * (await size(6)));
  });

  test('works out a random argument once', async () => {
    const sql =
      'SELECT count_if(CASE floor(rand() * 2) WHEN 0 THEN false WHEN 1 THEN false ELSE true END) AS n FROM range(500)';
    expect(await rows(sql)).toEqual([{ n: 0n }]);
  });

  test('gives a long OR its three values', async () => {
    const any = Array.from({ length: 250 }, (_, i) => `(a = ${i} AND b = ${i})`).join(' OR ');
    const sql = `SELECT ${any} AS v FROM VALUES (0, 0), (249, 249), (1, 2), (150, NULL), (250, NULL) t(a, b)`;
    expect((await rows(sql)).map(({ v }) => v)).toEqual([true, true, false, null, false]);
  });

  test('keeps the order of the rows of one relation', async () => {
    const { name } = await corpus.duck.table('SELECT i FROM range(300000) t(i)');
    const environment = {
      ...corpus.environment(),
      table: async () => ({ schema: [field('i', LONG)], read: async () => `SELECT * FROM ${name}` }),
    };
    const { sql } = await translate(
      'WITH c AS (SELECT i AS a, a * 2 AS b FROM t) SELECT b, CAST(a / 3 AS INT) FROM c WHERE a >= 0',
      environment,
    );
    const copy = await corpus.duck.table(sql);
    expect(await valueOf('count(*)', `FROM ${copy.name} WHERE b <> rowid * 2`)).toBe(0n);
  });

  test.each([`x'); DROP TABLE t; --`, '$& $1 \\ " /*outer*/ (SELECT lambda _hpv1: try(', 'a\u00001;b'])(
    'keeps the text %j as text',
    async (text) => {
      const literal = `'${text.replace(/['\\]/g, '\\$&')}'`;
      const sql = `SELECT ${literal} AS a, lower(upper(${literal})) AS b, nullif(concat(s, ${literal}), 'z') AS c, from_json(to_json(struct(${literal} AS k)), 'k STRING').k AS d FROM texts WHERE s = ''`;
      expect(await rows(sql)).toEqual([{ a: text, b: text.toLowerCase(), c: text, d: text }]);
    },
  );

  test('keeps its type when DuckDB can tell that it is null', async () => {
    const scope = [{ schema: [field('s', STRING)] }];
    const { sql } = await translateExpression(
      parseExpression(`concat(s, NULL)`),
      scope,
      corpus.environment(),
    );
    expect(await valueOf(`typeof(${sql})`, `FROM (SELECT ${typedNull(STRING)} AS s)`)).toBe('VARCHAR');
  });
});
