import type Sqlite from 'better-sqlite3';
import { loadRows } from '../../codecs/avro/rows.ts';
import { HeadpondError } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import { BINARY, type DataType, DOUBLE, field, LONG, STRING, TIMESTAMP } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { Options } from '../../intake/options.ts';
import { AS_TEXT, type Reader } from '../../intake/readers.ts';
import { readerFor } from '../../intake/scalars.ts';
import { locationOf } from '../../sql/tables.ts';
import { loadSqlite } from '../../state/sqlite.ts';
import type { Job } from '../../table/job.ts';
import type { Arguments, Context } from '../../workspace/context.ts';
import { sqlTypeReader } from '../envelopes/sql-types.ts';

const ROWS_AT_ONCE = 50_000;
const USAGE = "Write read_sqlite('shop.db', table => 'orders').";

type Value = bigint | number | string | Buffer | null;

interface Column {
  readonly name: string;
  readonly declared: string;
  /** SQLite lets a column hold values of any kind, whatever it declares. */
  readonly kinds: Set<string>;
}

/** `read_sqlite`: a table or view of a database file, as one transaction sees it. The file is never written. */
export async function readSqlite(context: Context, { positional, named }: Arguments): Promise<Relation> {
  const { job } = context;
  const options = new Options(named);
  const [typed = options.text('path'), wanted = options.text('table'), ...rest] = positional;
  options.finish('read_sqlite');
  if (typed === undefined || rest.length > 0)
    throw new HeadpondError('invalid', 'read_sqlite takes a path and a table.', { hint: USAGE });
  const location = locationOf(context, typed);
  if (!(await job.storage.stat(location)))
    throw new HeadpondError('not-found', `There is no file ${location}.`);
  const [path] = await job.storage.localPaths([location]);

  const Database = loadSqlite();
  let database: Sqlite.Database | undefined;
  try {
    database = new Database(path, { readonly: true, fileMustExist: true });
    return await rowsOf(job, database.prepare(`SELECT * FROM ${ident(tableIn(database, location, wanted))}`));
  } catch (cause) {
    if (!(cause instanceof Database.SqliteError)) throw cause;
    const code = cause.code.startsWith('SQLITE_BUSY') ? 'storage' : 'bad-data';
    throw new HeadpondError(code, `SQLite cannot read ${location}: ${cause.message}.`, { cause });
  } finally {
    database?.close();
  }
}

function tableIn(database: Sqlite.Database, location: string, wanted: string | undefined): string {
  const names = database
    .prepare<[], string>(
      "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND substr(name, 1, 7) <> 'sqlite_' ORDER BY 1",
    )
    .pluck()
    .all();
  const [only, other] = names.filter((name) => wanted === undefined || sameName(name, wanted));
  if (only !== undefined && other === undefined) return only;
  const problem = other === undefined ? `no table ${wanted ?? 'at all'}` : 'several tables';
  throw new HeadpondError(other === undefined ? 'not-found' : 'invalid', `${location} has ${problem}.`, {
    hint: `${names.length > 0 ? `It has ${names.join(', ')}. ` : ''}${USAGE}`,
  });
}

async function rowsOf(job: Job, query: Sqlite.Statement): Promise<Relation> {
  const { duck } = job;
  const columns = query
    .columns()
    .map(({ name, type }, i): Column => ({ name: name || `_c${i}`, declared: type ?? '', kinds: new Set() }));
  const texts = columns.map((_, i) => field(`c${i}`, STRING));
  const asText = (value: Value, i: number) => {
    if (value === null) return null;
    columns[i]?.kinds.add(typeof value);
    return Buffer.isBuffer(value) ? value.toString('base64') : String(value);
  };
  const { name } = await loadRows(duck, texts, [], () => []);
  const append = async (rows: readonly Value[][]) => {
    const some = await loadRows(duck, texts, rows, (row) => row.map(asText));
    await duck.run(`INSERT INTO ${name} FROM ${some.name}`);
    await duck.drop(some);
  };
  const rows: Value[][] = [];
  for (const row of query.raw().safeIntegers().iterate()) {
    if (rows.push(row as Value[]) === ROWS_AT_ONCE) await append(rows.splice(0));
  }
  await append(rows);

  const readers: Reader[] = [];
  for (const [i, column] of columns.entries()) readers.push(await readerOf(job, column, name, `c${i}`));
  const typed = columns.map((column, i) => ({ name: column.name, reader: readers[i] ?? AS_TEXT }));
  return {
    sql: `SELECT ${typed.map((own, i) => `${own.reader.value(`c${i}`)} AS ${ident(own.name)}`).join(', ')} FROM ${name}`,
    schema: typed.map((own) => field(own.name, own.reader.type)),
  };
}

/** The declared type if every value fits it, and otherwise the type of the values. */
async function readerOf(job: Job, column: Column, table: string, sql: string): Promise<Reader> {
  const { name, declared, kinds } = column;
  if (kinds.has('object') && kinds.size > 1) {
    throw new HeadpondError('bad-data', `The column ${name} holds both blobs and other values.`, {
      hint: 'Read a view that casts it to one type.',
    });
  }
  const strictly = (type: DataType) => readerFor(type, {}, { strict: true });
  if (kinds.has('object') || (kinds.size === 0 && /blob/i.test(declared))) return strictly(BINARY);
  const holds = async (test: string) =>
    (await job.duck.rows(`SELECT 1 FROM ${table} WHERE ${test} LIMIT 1`)).length > 0;

  const isTime = /^(datetime|timestamp)/i.test(declared);
  const hasZones = isTime && (await holds(`regexp_matches(${sql}, ':.*(Z|[-+][0-9:]+)$')`));
  const isNamed = isTime || /^(bool|date$|(decimal|numeric)\s*\()/i.test(declared);
  const isText = kinds.has('string') || (kinds.size === 0 && !/int|real|floa|doub|num/i.test(declared));
  const isWhole = !kinds.has('number') && !/real|floa|doub/i.test(declared);
  const candidates = [
    ...(isNamed ? [sqlTypeReader(declared.replace(/\s+\(/, '('), hasZones ? TIMESTAMP : undefined)] : []),
    ...(isText ? [] : [strictly(isWhole ? LONG : DOUBLE)]),
  ];
  for (const reader of candidates) {
    if (!(await holds(reader.fails?.(sql) ?? 'false'))) return reader;
  }
  return AS_TEXT;
}
