import { withinDepth } from '../../intake/json-documents.ts';
import { exactDocument } from '../../intake/json.ts';
import { CARRIED, PROBLEM } from '../../intake/records.ts';
import type { Job } from '../../table/job.ts';
import type { Decoded } from '../input.ts';
import { readUpdates, sourceOf } from './changes.ts';
import type { Decoding } from './decode.ts';
import { members } from './feed.ts';
import { specOfColumns } from './sql-types.ts';

const { list, at } = members(['type', 'isDdl', 'database', 'table', 'es', 'ts', 'mysqlType', 'data', 'old']);

const ifJson = (sql: string) => `CASE WHEN json_valid(${sql}) THEN ${sql} END`;
const rowsIn = (member: string) => `json_extract_string(${ifJson(at(member))}, '$[*]')`;

/** Canal's flat messages. Each holds the rows of one statement, with every value as text, and no place in the binlog. */
export function unwrapCanal(job: Job, documents: string, decoding: Decoding): Promise<Decoded> {
  const types = ifJson(at('mysqlType'));
  const messages = `
    SELECT *, CASE upper(${at('type')}) WHEN 'INSERT' THEN 'c' WHEN 'INIT' THEN 'r' WHEN 'UPDATE' THEN 'u'
        WHEN 'DELETE' THEN 'd' WHEN 'TRUNCATE' THEN 't' END AS _hp_x_op,
      ${rowsIn('old')} AS olds, CASE WHEN _hp_x_op = 'd' THEN coalesce(${rowsIn('data')}, olds) ELSE ${rowsIn('data')} END AS images,
      ${specOfColumns(`json_keys(${types})`, `json_extract_string(${types}, '$.*')`)} AS row_spec
    FROM (SELECT *, ${list('doc')} AS parts FROM (${withinDepth(documents)}) WHERE bytes IS NOT NULL)
    WHERE _hp_x_op IS NOT NULL OR NOT coalesce(${at('isDdl')} = 'true' OR ${at('type')} IN ('QUERY', 'MHEARTBEAT', 'TIDB_WATERMARK'), false)`;
  const changes = `
    SELECT ${CARRIED}, ${sourceOf({ db: at('database'), table: at('table'), ts_ms: at('es') })} AS _hp_x_source,
      TRY_CAST(${at('ts')} AS BIGINT) AS _hp_x_processed, row_spec, item, image, old,
      ${exactDocument('image')} AS exact_image, ${exactDocument('old')} AS exact_old, CASE WHEN _hp_x_op = 'u' THEN coalesce(old, '{}') END AS mysql_old,
      coalesce(${PROBLEM}, CASE WHEN ${at('type')} IS NULL THEN 'it has no type, so it is not one of Canal''s flat messages'
        WHEN _hp_x_op IS NULL THEN concat('its type is ', ${at('type')})
        WHEN _hp_x_op <> 't' AND NOT coalesce(starts_with(image, '{') AND json_valid(image), false) THEN 'it has no row in data' END) AS problem
    FROM (
      SELECT * EXCLUDE (images, olds, doc, bytes) REPLACE (parts[:-3] AS parts),
        unnest(range(greatest(len(images), 1))) AS item, unnest(images) AS image, unnest(olds) AS old
      FROM (${messages}))`;
  return readUpdates(job, changes, decoding);
}
