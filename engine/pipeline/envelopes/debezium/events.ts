import { DATE } from '../../../core/types.ts';
import { exactDocument, type JsonTyping } from '../../../intake/json.ts';
import { CARRIED, PROBLEM } from '../../../intake/records.ts';
import { epochReader } from '../../../intake/times.ts';
import type { Job } from '../../../table/job.ts';
import type { Decoded } from '../../input.ts';
import { keepChanges, readChanges, SOURCE_MEMBERS, sourceOf } from '../changes.ts';
import { decimalReader } from '../connect.ts';
import type { Decoding } from '../decode.ts';
import { savedLogs } from '../feed.ts';
import { documentOfKey, plainDocument } from './mongodb.ts';

export { changeColumns as debeziumColumns } from '../changes.ts';

const PARTS = ['op', 'before', 'after', 'source', 'ts_ms'];
const PATHS = `['/schema', ${PARTS.flatMap((part) => [`'/payload/${part}'`, `'/${part}'`]).join(', ')}]`;
const part = (name: string, list = 'parts') =>
  `coalesce(${list}[${PARTS.indexOf(name) * 2 + 2}], ${list}[${PARTS.indexOf(name) * 2 + 3}])`;

/** What the transform ExtractNewRecordState may add to a row. A member of `source` has two spellings. */
const ADDED = [
  'op',
  'deleted',
  'ts_ms',
  ...SOURCE_MEMBERS.flatMap((name) => [`source_${name}`, ...(name === 'ts_ms' ? [] : [name])]),
];
const added = (name: string) => `added[${ADDED.indexOf(name) + 1}]`;

/** Saved with a target whose flattened events have no `__deleted`, so that only a tombstone shows a delete. */
const TOMBSTONES_DELETE = 'flattened tombstones';

const schemaOf = (doc: string) => `json_extract_string(${doc}, '/schema')`;

/** A message without the `{schema, payload}` that Connect's JSON converter may put around it. */
const bodyOf = (doc: string) => `CASE WHEN json_exists(${doc}, '/schema') AND json_exists(${doc}, '/payload')
  THEN json_extract_string(${doc}, '/payload') ELSE ${doc} END`;

/** Heartbeats, the BEGIN and END of a transaction, and changes of schema. */
const SAYS_NOTHING_OF_ROWS = `json_keys(body) = ['ts_ms']
  OR list_has_all(json_keys(body), ['status', 'id', 'event_count'])
  OR list_has_all(json_keys(body), ['source', 'ddl'])`;

const IS_TOMBSTONE = String.raw`CASE WHEN bytes IS NULL THEN true WHEN octet_length(bytes) > 64 THEN false
  ELSE coalesce(regexp_full_match(TRY(decode(bytes)), '\s*(null|\{"schema": ?null, ?"payload": ?null\})\s*'), false) END`;

/** Each change's row: `after`, for a delete `before`, or all of a flattened event. Other messages give no record. */
export async function unwrapDebezium(job: Job, documents: string, decoding: Decoding): Promise<Decoded> {
  const name = await keepChanges(job, changesIn(documents), decoding);
  const saved = await savedLogs(job, decoding);
  const found = await job.duck.row<Record<'omitsToast' | 'lacksDeletes', boolean | null>>(
    `SELECT bool_or(omits_toast) AS omitsToast, bool_or(lacks_deleted) AS lacksDeletes FROM ${name}`,
  );
  const tombstonesDelete = found.lacksDeletes === true || TOMBSTONES_DELETE in saved.logs;
  const changes = `FROM ${name} WHERE ${tombstonesDelete} OR NOT is_tombstone`;
  const typing = { ...decoding, declared: withoutSchemas(decoding) };
  const { feed, ...records } = await readChanges(job, changes, typing, saved);
  const logs = { ...feed.logs, ...(tombstonesDelete && { [TOMBSTONES_DELETE]: {} }) };
  return { ...records, feed: { ...feed, logs, omitsToast: found.omitsToast === true } };
}

function changesIn(documents: string): string {
  const isEnvelope = `${part('op')} IS NOT NULL AND '{' IN (${['after', 'before', 'source'].map((name) => `left(${part(name)}, 1)`).join()})`;
  const sorted = `
    SELECT *, coalesce(${isEnvelope}, false) AS is_envelope, ${IS_TOMBSTONE} AS is_tombstone,
      CASE WHEN is_tombstone THEN CASE WHEN json_valid(TRY(decode(_hp_x_key))) THEN decode(_hp_x_key) END
        WHEN NOT is_envelope THEN doc END AS other
    FROM (SELECT *, json_extract_string(doc, ${PATHS}) AS parts FROM (${documents}))`;
  const isRowSchema = `coalesce(spec, parts[1]) ->> '/name' LIKE '%Value'`;
  const opened = `
    SELECT *, CASE WHEN body IS NOT NULL THEN json_extract_string(body, [${ADDED.map((name) => `'/__${name}'`).join()}]) END AS added,
      CASE WHEN body IS NULL OR is_tombstone THEN false ELSE list_count(added) > 0 OR coalesce(TRY(${isRowSchema}), false) END AS is_flat
    FROM (SELECT *, CASE WHEN other IS NOT NULL THEN ${bodyOf('other')} END AS body FROM (${sorted}))`;
  const members = SOURCE_MEMBERS.map(
    (name) =>
      `'${name}', ${name === 'ts_ms' ? added('source_ts_ms') : `coalesce(${added(`source_${name}`)}, ${added(name)})`}`,
  );
  const described = `
    SELECT *, ${sourceOf(`CASE WHEN is_flat THEN json_object(${members.join()})::VARCHAR ELSE ${part('source')} END`)} AS origin,
      CASE WHEN is_tombstone OR is_flat AND ${added('deleted')} = 'true' THEN 'd'
        WHEN is_flat THEN coalesce(${added('op')}, 'u') ELSE ${part('op')} END AS _hp_x_op
    FROM (${opened})
    WHERE CASE WHEN body IS NULL OR is_flat OR is_tombstone THEN true ELSE NOT coalesce(TRY(${SAYS_NOTHING_OF_ROWS}), false) END`;

  const row = (list: string) =>
    `CASE WHEN _hp_x_op = 'd' THEN ${part('before', list)} ELSE ${part('after', list)} END`;
  const deleted = `coalesce(json_extract_string(${bodyOf('doc')}, '/filter'), ${documentOfKey(bodyOf('TRY(decode(_hp_x_key))'))})`;
  const document = plainDocument(
    `coalesce(${row('parts')}, CASE WHEN _hp_x_op = 'd' THEN TRY(${deleted}) END)`,
  );
  return `
    SELECT ${CARRIED}, is_tombstone, CASE WHEN origin.collection IS NULL THEN origin ELSE struct_update(origin, "table" := origin.collection) END AS _hp_x_source,
      is_envelope AND origin.collection IS NOT NULL AS is_document,
      CASE WHEN is_document THEN NULL WHEN is_tombstone THEN ${schemaOf('other')} ELSE coalesce(spec, CASE WHEN is_envelope OR body <> doc THEN parts[1] END) END AS row_spec,
      TRY_CAST(CASE WHEN is_flat THEN ${added('ts_ms')} ELSE ${part('ts_ms')} END AS BIGINT) AS _hp_x_processed,
      CASE WHEN is_flat OR is_tombstone THEN body WHEN is_document THEN ${document} ELSE ${row('parts')} END AS image,
      CASE WHEN is_document OR is_tombstone THEN ${exactDocument('image')} WHEN exact = doc THEN image
        WHEN is_flat THEN ${bodyOf('exact')} ELSE ${row(`json_extract_string(exact, ${PATHS})`)} END AS exact_image,
      CASE WHEN is_tombstone THEN CASE WHEN NOT coalesce(starts_with(image, '{'), false) THEN 'it is a tombstone whose key is not a JSON object' END
        WHEN ${PROBLEM} IS NOT NULL THEN ${PROBLEM}
        WHEN _hp_x_op IS NULL THEN 'it has no op, so it is not a Debezium change event'
        WHEN _hp_x_op NOT IN ('c', 'r', 'u', 'd', 't') THEN concat('its op is ', _hp_x_op)
        WHEN _hp_x_op = 't' OR coalesce(starts_with(image, '{') AND json_valid(image), false) THEN NULL
        WHEN is_document AND _hp_x_op = 'd' THEN 'it deletes a document whose _id is only in the message''s key, so dump the keys too'
        WHEN is_document AND _hp_x_op = 'u' THEN 'it has no whole document, so set the connector''s capture.mode to change_streams_update_full'
        ELSE concat('it has no row in ', CASE _hp_x_op WHEN 'd' THEN 'before' ELSE 'after' END) END AS problem,
      is_envelope AND _hp_x_op = 'u' AND ${part('before')} IS NULL AND origin.lsn IS NOT NULL AS omits_toast,
      CASE WHEN is_envelope AND _hp_x_op = 'u' AND origin.file IS NOT NULL THEN ${part('before')} END AS mysql_old,
      is_flat AND ${added('deleted')} IS NULL AS lacks_deleted, 0::BIGINT AS item
    FROM (SELECT *, ${exactDocument('doc')} AS exact FROM (${described})) WHERE _hp_x_op IS DISTINCT FROM 'm'`;
}

/** Without schemas, only a declared type can give a decimal its scale, or show that a number is a date. */
function withoutSchemas({ decimalHandlingMode = 'precise' }: Decoding): JsonTyping['declared'] {
  return (type, written) => {
    if (type.kind === 'date' && written === 'number') return epochReader(DATE, 'days');
    if (type.kind !== 'decimal' || written === 'number' || decimalHandlingMode !== 'precise')
      return undefined;
    return decimalReader(type, written === 'object' ? undefined : type.scale);
  };
}
