import { setImmediate } from 'node:timers/promises';
import {
  Bool,
  type DataType as ArrowType,
  Float64,
  Int32,
  Int64,
  Table,
  tableToIPC,
  Utf8,
  vectorFromArray,
} from 'apache-arrow';
import type { DataType } from '../core/types.ts';
import type { Duck } from '../duck/duck.ts';
import type { Relation } from '../duck/relation.ts';
import { selectEach, slot } from './columns.ts';
import { asText } from './as-text.ts';

const NATIVE: Partial<Record<DataType['kind'], ArrowType>> = {
  boolean: new Bool(),
  byte: new Int32(),
  short: new Int32(),
  integer: new Int32(),
  long: new Int64(),
  float: new Float64(),
  double: new Float64(),
};

/**
 * A page of rows as an Arrow stream, its columns named by position. What JavaScript has no exact value for
 * (decimals, times, nested values) comes as the text to show.
 */
export async function toArrow(duck: Duck, page: Relation): Promise<Uint8Array> {
  const query = selectEach(page, (sql, { type }) => {
    // Widened directly, the float 0.1 would show as 0.10000000149011612.
    if (type.kind === 'float') return `CAST(CAST(${sql} AS VARCHAR) AS DOUBLE)`;
    return NATIVE[type.kind] ? sql : asText(sql, type, 'shown');
  });
  const result = await duck.use((connection) => connection.run(query));
  const chunks = await result.fetchAllChunks();
  const vectors = [];
  for (const [i, { type }] of page.schema.entries()) {
    const values = chunks.flatMap((chunk) => chunk.getColumnValues(i));
    vectors.push([slot(i), vectorFromArray(values, NATIVE[type.kind] ?? new Utf8())] as const);
    await setImmediate();
  }
  return tableToIPC(new Table(Object.fromEntries(vectors)));
}
