import { type DataType, field, INT, LONG, STRING } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { duckType } from '../../duck/types.ts';
import type { Job } from '../../table/job.ts';
import type { Column } from './catalog.ts';
import { EPOCH_MICROS } from './lsn.ts';
import { type Connection, pgName } from './server.ts';
import { Spool } from './spool.ts';
import { CAST_AS_PRINTED } from './types.ts';
import { refusal, valueOf } from './values.ts';

// COPY's binary format, which costs the server less than its text does, and has nothing to unescape.

const ROWS_PER_REPORT = 250_000;
/** A signature and flags, which the length of an extension follows. */
const SIGNATURE_BYTES = 15;
/** In the place of a row's count of cells, or of a cell's length. */
const [NO_MORE_ROWS, IS_NULL] = [-1, -1];
const MOST_LONG = 2n ** 63n - 1n;

export interface Copied extends Relation {
  readonly count: number;
  /** What the rows are read from. It goes with the job, if not before. */
  readonly folder: string;
}

type CopiedColumn = Pick<Column, 'name' | 'type' | 'nullable' | 'source' | 'printedAs'>;

/** How a column travels: what PostgreSQL selects, the type that this is spooled as, and DuckDB's SQL for the value. */
interface Passage {
  readonly selected: string;
  readonly spooled: DataType;
  readonly value: string;
}

/** Copies columns of what follows a FROM into working files of the job. `label` names the rows for people. */
export async function copyRows(
  job: Job,
  connection: Connection,
  from: string,
  columns: readonly CopiedColumn[],
  label: string,
): Promise<Copied> {
  const passages = columns.map((column, i) => ({
    name: column.name,
    ...passageOf(column, `s.c${i}`, label),
  }));
  const spool = new Spool(
    job.duck.scratchPath(),
    passages.map(({ spooled }, i) => field(`c${i}`, spooled)),
  );
  job.progress(`Copying ${label}`);
  const onRow = (bytes: Buffer, start: number, end: number) => {
    // The format's header comes with the first row.
    const at = spool.rows > 0 ? start : afterHeader(bytes, start);
    if (bytes.readInt16BE(at) === NO_MORE_ROWS) return;
    addCells(spool, bytes, at + 2);
    spool.endRow(end - at);
    if (spool.rows % ROWS_PER_REPORT === 0) job.progress(`Copying ${label}: ${spool.rows} rows`);
  };
  const list = passages.map(({ selected }) => selected).join(', ');
  await connection.copy(`COPY (SELECT ${list} FROM ${from}) TO STDOUT (FORMAT binary)`, onRow, job.signal);
  const values = passages.map(({ name, value }) => `${value} AS ${ident(name)}`);
  return {
    sql: `SELECT ${values.join(', ')} FROM (${spool.read()}) s`,
    schema: columns.map(({ name, type }) => field(name, type)),
    count: spool.rows,
    folder: spool.folder,
  };
}

function afterHeader(bytes: Buffer, start: number): number {
  return start + SIGNATURE_BYTES + 4 + bytes.readUInt32BE(start + SIGNATURE_BYTES);
}

function addCells({ columns }: Spool, bytes: Buffer, start: number): void {
  let at = start;
  for (const column of columns) {
    const length = bytes.readInt32BE(at);
    at += 4;
    if (length === IS_NULL) column.addNull();
    else column.add(bytes, at, (at += length));
  }
}

/** A value that is one number, or bytes, travels as that. Any other travels as the text that the log has for it. */
function passageOf(column: CopiedColumn, cell: string, label: string): Passage {
  const { type, printedAs } = column;
  const source = pgName(column.source);
  const as = (spooled: DataType, selected: string, value: string) => ({
    selected,
    spooled,
    value: `CAST(${value} AS ${duckType(type)})`,
  });
  const endless = (most: bigint, otherwise: string) =>
    `CASE WHEN ${cell} = ${most} THEN 'infinity' WHEN ${cell} < -${most} THEN '-infinity' ELSE ${otherwise} END`;
  const time = (make: string) =>
    endless(
      MOST_LONG,
      `CASE WHEN ${cell} >= ${MOST_LONG - BigInt(EPOCH_MICROS)} THEN ${refusal("'a time after 294247-01-10'", column, label)}
        ELSE ${make}(${cell} + ${EPOCH_MICROS}) END`,
    );
  switch (type.kind) {
    case 'boolean':
    case 'short':
      return as(INT, `${source}::int4`, cell);
    case 'long':
      return as(LONG, `${source}::int8`, cell);
    case 'integer':
    case 'float':
    case 'double':
    case 'binary':
      return as(type, source, cell);
    case 'date':
      return as(INT, source, endless(2n ** 31n - 1n, `DATE '2000-01-01' + ${cell}`));
    case 'timestamp':
      return as(LONG, source, time('make_timestamptz'));
    case 'timestamp_ntz':
      return as(LONG, source, time('make_timestamp'));
    default: {
      // IS NULL would also be true of a composite value whose attributes are all null.
      const printed = CAST_AS_PRINTED.includes(printedAs)
        ? `${source}::text`
        : `CASE WHEN pg_catalog.num_nulls(${source}) = 0 THEN pg_catalog.concat(${source}) END`;
      return as(STRING, printed, valueOf(cell, column, label));
    }
  }
}
