import { onTestFinished } from 'vitest';
import { Database } from '../../../engine/duck/database.ts';
import { print, type TextFormat } from '../../../engine/results/print.ts';

export async function testResults(timeZone = 'UTC') {
  const database = await Database.open();
  const duck = await database.connect({ timeZone });
  onTestFinished(async () => {
    await duck.close();
    await database.close();
  });
  /** From DuckDB's own SQL. */
  const relation = async (sql: string) => ({ sql, schema: await duck.describe(sql) });
  async function printed(sql: string, format: TextFormat) {
    let all = '';
    for await (const piece of print(duck, await relation(sql), format)) all += piece;
    return all;
  }
  return { database, duck, job: { duck, timeZone }, relation, printed };
}

export const EVERY_TYPE = `SELECT true AS yes, 9007199254740993 AS big,
  12345678901234567890123456789012345.678::DECIMAL(38,3) AS exact, -0.5::DECIMAL(2,2) AS small,
  0.1::FLOAT AS float, 'nan'::DOUBLE AS nan, '-inf'::DOUBLE AS low, 'a"b' AS quote, '\\xFF\\x00'::BLOB AS bytes,
  DATE '2024-02-29' AS day, TIMESTAMPTZ '2024-01-01 06:00:00.123456Z' AS instant,
  TIMESTAMP '2024-01-01 06:00:00' AS wall, NULL::INT AS nothing,
  {'ids': [9223372036854775807, NULL], 'none': []::INT[], 'by': MAP {1: [1.10::DECIMAL(3,2)]}, 'gone': NULL::STRUCT(a INT)} AS nested`;
