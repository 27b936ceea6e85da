import { findField } from '../../core/schema.ts';
import { isNested, type Schema } from '../../core/types.ts';
import { ident, text } from '../../duck/quote.ts';
import { duckType } from '../../duck/types.ts';
import { withinDepth } from '../../intake/json-documents.ts';
import { exactDocument } from '../../intake/json.ts';
import { CARRIED, PROBLEM } from '../../intake/records.ts';
import { PLACEHOLDER } from '../../merge/placeholder.ts';
import type { Job } from '../../table/job.ts';
import type { Decoded } from '../input.ts';
import { readUpdates, sourceOf } from './changes.ts';
import type { Decoding } from './decode.ts';
import { specOfColumns } from './sql-types.ts';

const COLUMNS = [{ name: 'VARCHAR', type: 'VARCHAR', value: 'JSON' }];
const lists = (prefix: string) => ({
  [`${prefix}names`]: ['VARCHAR'],
  [`${prefix}types`]: ['VARCHAR'],
  [`${prefix}values`]: ['JSON'],
});

/** A change in either format. It is parsed once, since each parse holds many times its size in memory. */
const CHANGE = JSON.stringify({
  kind: 'VARCHAR',
  action: 'VARCHAR',
  schema: 'VARCHAR',
  table: 'VARCHAR',
  ...lists('column'),
  columns: COLUMNS,
  oldkeys: lists('key'),
  identity: COLUMNS,
});

/** Where a change has the names, types and values of a row, in format 1 and in format 2. */
const NEW_ROW = { lists: 'column', objects: 'columns' };
const OLD_KEY = { lists: 'oldkeys.key', objects: 'identity' };

type Paths = typeof NEW_ROW;

function listOf(change: string, paths: Paths, part: string): string {
  return `list_concat(${change}.${paths.lists}${part}s, list_transform(${change}.${paths.objects}, lambda own: own.${part}))`;
}

function typesOf(paths: Paths): string {
  return `list_filter(${listOf('change', paths, 'type')}, lambda written: written IS NOT NULL)`;
}

function objectOf(change: string, paths: Paths): string {
  const pairs = `list_zip(${listOf(change, paths, 'name')}, ${listOf(change, paths, 'value')})`;
  const written = `list_transform(${pairs}, lambda pair: to_json(pair[1])::VARCHAR || ':' || coalesce(pair[2]::VARCHAR, 'null'))`;
  return `nullif('{' || array_to_string(${written}, ',') || '}', '{}')`;
}

function lsnOf(written: string): string {
  const half = (n: number) => `('0x' || split_part(${written}, '/', ${n}))::BIGINT`;
  return `CASE WHEN regexp_full_match(${written}, '[0-7]?[0-9A-F]{1,7}/[0-9A-F]{1,8}') THEN ${half(1)} * ${2 ** 32} + ${half(2)} END`;
}

/** Format 1 has a message for each transaction, and format 2 for each change. Only include-lsn gives them positions. */
export async function unwrapWal2json(job: Job, documents: string, decoding: Decoding): Promise<Decoded> {
  const changesIn = (doc: string) =>
    `CASE WHEN json_type(${doc}, '/change') = 'ARRAY' THEN json_extract(${doc}, '$.change[*]') ELSE [${doc}::JSON] END`;
  const each = `
    SELECT ${CARRIED}, ${PROBLEM}, about, unnest(range(len(changes))) AS item, unnest(changes) AS change, unnest(exact_changes) AS exact
    FROM (
      SELECT *, json_extract_string(doc, ['/xid', '/timestamp', '/lsn', '/nextlsn']) AS about,
        ${changesIn('doc')} AS changes, ${changesIn('exact')} AS exact_changes
      FROM (SELECT *, ${exactDocument('doc')} AS exact FROM (${withinDepth(documents)}) WHERE bytes IS NOT NULL))`;
  const parsed = `
    SELECT * REPLACE (json_transform(change, '${CHANGE}') AS change, json_transform(exact, '${CHANGE}') AS exact)
    FROM (${each})`;
  const time = 'epoch_ms(TRY_CAST(about[2] AS TIMESTAMPTZ))';
  const source = sourceOf({
    connector: "'wal2json'",
    schema: 'change.schema',
    table: 'change.table',
    txId: 'about[1]',
    ts_ms: time,
    lsn: lsnOf('coalesce(about[3], about[4])'),
    row: 'item',
  });
  const ofRow = (of: (paths: Paths) => string) =>
    `CASE WHEN _hp_x_op = 'd' THEN ${of(OLD_KEY)} ELSE ${of(NEW_ROW)} END`;
  const changes = `
    SELECT ${CARRIED}, ${source} AS _hp_x_source, ${time} AS _hp_x_processed, item,
      ${ofRow((paths) => specOfColumns(listOf('change', paths, 'name'), typesOf(paths)))} AS row_spec,
      ${ofRow((paths) => objectOf('change', paths))} AS image, ${ofRow((paths) => objectOf('exact', paths))} AS exact_image,
      ${objectOf('change', OLD_KEY)} AS old, ${objectOf('exact', OLD_KEY)} AS exact_old, NULL::VARCHAR AS mysql_old,
      CASE WHEN _hp_x_op = 'u' THEN list_transform(${listOf('change', NEW_ROW, 'name')}, lambda name: lower(name)) END AS _hp_x_sent,
      coalesce(${PROBLEM}, CASE WHEN kind IS NULL THEN 'it has neither change nor action, so it is not from wal2json'
        WHEN _hp_x_op IS NULL THEN concat('its kind is ', kind) WHEN _hp_x_op <> 't' AND image IS NULL THEN 'it has no columns' END) AS problem
    FROM (
      SELECT *, coalesce(change.kind, change.action) AS kind,
        CASE WHEN kind IN ('insert', 'I') THEN 'c' WHEN kind IN ('update', 'U') THEN 'u'
          WHEN kind IN ('delete', 'D') THEN 'd' WHEN kind IN ('truncate', 'T') THEN 't' END AS _hp_x_op
      FROM (${parsed}))
    WHERE coalesce(kind, '') NOT IN ('B', 'C', 'M', 'message')`;
  const records = await readUpdates(job, changes, decoding);
  // A row under a new key has no stored values to keep, so it must ask for those of the old key by name.
  const [moved] = await job.duck.rows(
    `SELECT 1 FROM (${records.sql}) WHERE _hp_x_op = 'c' AND _hp_x_sent IS NOT NULL LIMIT 1`,
  );
  const stored = moved && decoding.target?.schema.filter(({ name }) => !name.startsWith('_'));
  return withPlaceholders(records, decoding.known ?? stored ?? []);
}

/** An update leaves out a TOAST value that did not change. Given Debezium's placeholder, a rule keeps the stored one. */
function withPlaceholders(records: Decoded, known: Schema): Decoded {
  const lacking = known.filter(({ name }) => !findField(records.schema, name));
  const schema = [...records.schema, ...lacking];
  const isLeftOut = (name: string) => `NOT list_contains(_hp_x_sent, ${text(name.toLowerCase())})`;
  const columns = schema.map(({ name, type }) => {
    const own = findField(lacking, name) ? `NULL::${duckType(type)}` : ident(name);
    const placeholder = { string: text(PLACEHOLDER), binary: `encode(${text(PLACEHOLDER)})` }[
      type.kind as string
    ];
    return `${placeholder ? `CASE WHEN ${isLeftOut(name)} THEN ${placeholder} ELSE ${own} END` : own} AS ${ident(name)}, `;
  });
  const lost = schema
    .filter(({ type }) => isNested(type))
    .map(
      ({ name }) =>
        `, CASE WHEN ${isLeftOut(name)} THEN ${text(`it leaves out the TOAST value of ${name}, which must be read as STRING to be kept`)} END`,
    );
  return {
    ...records,
    schema,
    sql: `SELECT ${columns.join('')} ${CARRIED}, coalesce(${PROBLEM}${lost.join('')}) AS ${PROBLEM} FROM (${records.sql})`,
  };
}
