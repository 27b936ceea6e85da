import { readFile } from 'node:fs/promises';
import { readRecords } from '../../codecs/avro/container.ts';
import { loadRows, withSafeNames } from '../../codecs/avro/rows.ts';
import { parseAvroSchema } from '../../codecs/avro/schema.ts';
import { keyValuesOf, mapFooters } from '../../codecs/parquet/footer.ts';
import {
  exposeWideDecimals,
  type WideDecimal,
  withWideDecimals,
} from '../../codecs/parquet/wide-decimals.ts';
import { HeadpondError } from '../../core/errors.ts';
import { hasName } from '../../core/schema.ts';
import { type DataType, field, isIntegral, LONG, STRING, structOf } from '../../core/types.ts';
import { ident, text } from '../../duck/quote.ts';
import { cannotHold, formatOf } from '../../intake/file-format.ts';
import type { FoundFiles } from '../../intake/find-files.ts';
import { type Documents, loadDocuments } from '../../intake/json-documents.ts';
import { readParquetFiles } from '../../intake/parquet.ts';
import { loadFiles } from '../../intake/read-files.ts';
import { lambda } from '../../intake/readers.ts';
import { FILE, type FileRecords, findRecord, ID, PROBLEM } from '../../intake/records.ts';
import { binaryFormatOf, openTexts, type TextFile } from '../../intake/text-file.ts';
import type { Job } from '../../table/job.ts';
import { jsonWriter, toConnect } from '../envelopes/avro.ts';
import { type ConnectSchema, VARIABLE_DECIMAL } from '../envelopes/connect.ts';
import { decode, type Decoding } from '../envelopes/decode.ts';
import { openDump } from '../envelopes/dumps.ts';
import { SQL_TYPE } from '../envelopes/sql-types.ts';

/** Files of rows. Avro's own, and Parquet with decimals of over 38 digits, are typed as Avro messages are. */
export async function loadRecords(job: Job, found: FoundFiles, decoding: Decoding): Promise<FileRecords> {
  const format = decoding.format ?? (await formatOf(job, found.files));
  const locations = found.files.map(({ location }) => location);
  const isWide =
    format === 'parquet' && (await withWideDecimals(await job.storage.localPaths(locations))).size > 0;
  if (format !== 'avro' && !isWide) return loadFiles(job, found, { ...decoding, format });
  const documents = await (isWide ? loadParquet : loadAvro)(job, locations);
  return {
    ...documents,
    ...(await decode(job, documents.sql, 'avro', decoding)),
    detected: [{ label: 'Format', value: format, option: 'format' }],
  };
}

/** A feed's messages as documents, each with the `spec` that its file gives it. Files of any name are told by their bytes. */
export async function loadMessages(
  job: Job,
  locations: readonly string[],
  decoding: Decoding,
): Promise<Documents> {
  const [path] = await job.storage.localPaths(locations.slice(0, 1));
  const format = path === undefined ? undefined : await binaryFormatOf(path);
  if (format === 'avro') return loadAvro(job, locations);
  if (format === 'parquet') return loadParquet(job, locations);
  if (format) throw cannotHold(format, 'a change feed');
  const texts: TextFile[] = [];
  for (const file of await openTexts(job, locations, decoding.encoding))
    texts.push(await openDump(job, file, decoding));
  const documents = await loadDocuments(job, texts, decoding.multiLine);
  return { ...documents, sql: `SELECT *, NULL::VARCHAR AS spec FROM (${documents.sql})` };
}

/** Avro container files, each by its own schema. */
async function loadAvro(job: Job, locations: readonly string[]): Promise<Documents> {
  const columns = [field(FILE, LONG), field('doc', STRING)];
  const { name } = await job.duck.table(`SELECT 0::BIGINT AS ${FILE}, '' AS doc WHERE false`);
  const specs: string[] = [];
  for (const [i, path] of (await job.storage.localPaths(locations)).entries()) {
    const location = locations[i] ?? path;
    const { metadata, records } = await readRecords(location, await readFile(path), {
      exactLongs: true,
      adapt: withSafeNames,
    }).catch((cause: unknown) => {
      if (!(cause instanceof HeadpondError) || cause.code !== 'corrupt') throw cause;
      const badName = /^invalid .*(name|symbol): .*/.exec((cause.cause as Error | undefined)?.message ?? '');
      const problem = badName
        ? `has a name that Avro forbids (${badName[0]})`
        : 'is not an Avro file, or is cut off';
      throw new HeadpondError('bad-data', `${location} ${problem}.`, { cause });
    });
    const schema = parseAvroSchema(metadata['avro.schema'] ?? '');
    if (!schema.fields) throw new HeadpondError('bad-data', `${location} holds lone values, not records.`);
    const names = schema.fields.map(({ name }) => name);
    const clash = names.find((name, place) => name === '' || hasName(names.slice(0, place), name));
    if (clash !== undefined) {
      const problem = clash ? `two fields named ${clash}` : 'a field without a name';
      throw new HeadpondError('bad-data', `${location} has ${problem}.`, {
        hint: 'Rename it where the file is written.',
      });
    }
    specs.push(JSON.stringify(toConnect(schema)));
    const toJson = jsonWriter(schema);
    const rows = await loadRows(job.duck, columns, records, (record) => [BigInt(i), toJson(record)]);
    await job.duck.run(`INSERT INTO ${name} FROM ${rows.name}`);
    await job.duck.drop(rows);
  }
  return typedDocuments(`SELECT rowid AS ${ID}, * FROM ${name}`, specs, async (id) => {
    const { file, before } = await findRecord(job, `SELECT rowid AS ${ID}, * FROM ${name}`, id);
    return { file: `${locations[file]}, record ${before + 1}` };
  });
}

/**
 * What a sink connector writes, and any Parquet with decimals too wide to read directly. Debezium's own types of time are
 * plain numbers there, named only in the footer.
 */
async function loadParquet(job: Job, locations: readonly string[]): Promise<Documents> {
  const paths = await job.storage.localPaths(locations);
  const copies = new Map<string, { path: string; wide: WideDecimal[] }>();
  for (const path of await withWideDecimals(paths)) {
    const copy = job.duck.scratchPath('.parquet');
    copies.set(path, { path: copy, wide: await exposeWideDecimals(path, copy) });
  }
  const readable = paths.map((path) => copies.get(path)?.path ?? path);
  const records = await readParquetFiles(job, locations, {}, readable);
  const named = await mapFooters(paths, (footer) => {
    const keys = keyValuesOf(footer);
    return keys.get('parquet.avro.schema') ?? keys.get('avro.schema');
  });
  const row = structOf(records.schema);
  const members = records.schema.map(({ name, type }) => `${ident(name)} := ${asJson(ident(name), type)}`);
  const { name } = await job.duck.table(
    `SELECT ${ID}, ${FILE}, to_json(struct_pack(${members.join(', ')}))::VARCHAR AS doc FROM (${records.sql})`,
  );
  const specs = paths.map((path, i) => {
    const avro = named[i];
    const connect = avro === undefined ? undefined : toConnect(parseAvroSchema(avro));
    return JSON.stringify(specOf(row, connect, copies.get(path)?.wide ?? []));
  });
  return typedDocuments(`FROM ${name}`, specs, (id) => records.placeOf(id));
}

/** A dead letter holds the schema and the record in one document. */
function typedDocuments(rows: string, specs: readonly string[], placeOf: Documents['placeOf']): Documents {
  const distinct = [...new Set(specs)];
  const spec = `[${distinct.map(text).join()}][[${specs.map((own) => distinct.indexOf(own) + 1).join()}][${FILE} + 1]]`;
  const sql = `SELECT *, ${spec} AS spec, encode(doc) AS bytes, NULL::VARCHAR AS ${PROBLEM} FROM (${rows})`;
  const payload = `'{"schema":' || spec || ',"payload":' || doc || '}'`;
  return {
    sql,
    originals: `SELECT ${ID}, ${FILE}, bytes, ${payload} AS payload FROM (${sql})`,
    detected: [],
    placeOf,
  };
}

const SQL_NAMES: Partial<Record<DataType['kind'], string>> = {
  date: 'date',
  timestamp: 'timestamp with time zone',
  timestamp_ntz: 'timestamp',
};
const CONNECT_NAMES: Partial<Record<DataType['kind'], string>> = {
  byte: 'int8',
  short: 'int16',
  integer: 'int32',
  long: 'int64',
  float: 'float',
  double: 'double',
  boolean: 'boolean',
  binary: 'bytes',
};

/** Parquet has two levels between a collection and its items, except in the oldest layout of lists. */
const WRAPS_ITEMS = /^(list|bag|key_value|map)$/;

/** `wide` has the wide decimals at or below this value, by their paths from it. */
function specOf(
  type: DataType,
  named: ConnectSchema | undefined,
  wide: readonly WideDecimal[],
): ConnectSchema {
  const below = (name: string) =>
    wide.flatMap((own) => (own.path[0] === name ? { ...own, path: own.path.slice(1) } : []));
  const inItems = wide.map((own) => ({
    ...own,
    path: own.path.slice(WRAPS_ITEMS.test(own.path[0] ?? '') ? 2 : 1),
  }));
  switch (type.kind) {
    case 'struct': {
      const inner = (name: string) => named?.fields?.find((own) => own.field === name);
      const fields = type.fields.map((own) => ({
        ...specOf(own.type, inner(own.name), below(own.name)),
        field: own.name,
      }));
      return { type: 'struct', name: named?.name === VARIABLE_DECIMAL ? named.name : undefined, fields };
    }
    case 'array':
      return { type: 'array', items: specOf(type.element, named?.items, inItems) };
    case 'map':
      return { type: 'map', keys: { type: 'string' }, values: specOf(type.value, named?.values, inItems) };
    default: {
      const [decimal] = wide;
      if (decimal && type.kind === 'binary')
        return toConnect({ type: 'bytes', logicalType: 'decimal', ...decimal });
      const sqlName =
        type.kind === 'decimal' ? `decimal(${type.precision},${type.scale})` : SQL_NAMES[type.kind];
      if (sqlName) return { type: 'string', name: SQL_TYPE, parameters: { type: sqlName } };
      const name = isIntegral(type) || type.kind === 'string' ? named?.name : undefined;
      return { type: CONNECT_NAMES[type.kind] ?? 'string', name };
    }
  }
}

/** A value in a form that JSON holds exactly. */
function asJson(sql: string, type: DataType): string {
  switch (type.kind) {
    case 'struct': {
      const members = type.fields.map(
        ({ name, type: own }) => `${ident(name)} := ${asJson(`struct_extract(${sql}, ${text(name)})`, own)}`,
      );
      return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${members.join(', ')}) END`;
    }
    case 'array':
      return `list_transform(${sql}, ${lambda((item) => asJson(item, type.element))})`;
    case 'map':
      return `map(map_keys(${sql}), list_transform(map_values(${sql}), ${lambda((item) => asJson(item, type.value))}))`;
    case 'binary':
      return `to_base64(${sql})`;
    default:
      return type.kind === 'decimal' || SQL_NAMES[type.kind] ? `CAST(${sql} AS VARCHAR)` : sql;
  }
}
