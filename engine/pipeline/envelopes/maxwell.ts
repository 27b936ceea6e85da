import { withinDepth } from '../../intake/json-documents.ts';
import { exactDocument } from '../../intake/json.ts';
import { CARRIED, PROBLEM } from '../../intake/records.ts';
import type { Job } from '../../table/job.ts';
import type { Decoded } from '../input.ts';
import { readUpdates, sourceOf } from './changes.ts';
import type { Decoding } from './decode.ts';
import { members } from './feed.ts';

const { list, at } = members([
  'type',
  'database',
  'table',
  'ts',
  'xid',
  'xoffset',
  'commit',
  'position',
  'server_id',
  'data',
  'old',
]);

/** The last row of a transaction has `commit` in place of a number. */
const LAST_ROW = 99_999_990;

/** Maxwell's rows. They have a place in the binlog only under its option output_binlog_position. */
export function unwrapMaxwell(job: Job, documents: string, decoding: Decoding): Promise<Decoded> {
  const time = `TRY_CAST(${at('ts')} AS BIGINT) * 1000`;
  const inBinlog = (group: number) =>
    `CASE WHEN _hp_x_op <> 'r' THEN nullif(regexp_extract(${at('position')}, '^(.+):([0-9]+)$', ${group}), '') END`;
  const source = sourceOf({
    db: at('database'),
    table: at('table'),
    ts_ms: time,
    txId: at('xid'),
    server_id: at('server_id'),
    file: inBinlog(1),
    pos: inBinlog(2),
    row: `coalesce(${at('xoffset')}, CASE WHEN ${at('commit')} = 'true' THEN '${LAST_ROW}' END)`,
  });
  const changes = `
    SELECT ${CARRIED}, ${source} AS _hp_x_source, ${time} AS _hp_x_processed, NULL::VARCHAR AS row_spec, 0::BIGINT AS item,
      ${at('data')} AS image, ${at('data', 'exact')} AS exact_image, ${at('old')} AS old, ${at('old', 'exact')} AS exact_old,
      CASE WHEN _hp_x_op = 'u' THEN coalesce(old, '{}') END AS mysql_old,
      coalesce(${PROBLEM}, CASE WHEN ${at('type')} IS NULL THEN 'it has no type, so it is not one of Maxwell''s rows'
        WHEN _hp_x_op IS NULL THEN concat('its type is ', ${at('type')})
        WHEN NOT coalesce(starts_with(image, '{') AND json_valid(image), false) THEN 'it has no row in data' END) AS problem
    FROM (
      SELECT *, ${list('doc')} AS parts, ${list(exactDocument('doc'))} AS exact,
        CASE ${at('type')} WHEN 'insert' THEN 'c' WHEN 'bootstrap-insert' THEN 'r' WHEN 'update' THEN 'u' WHEN 'delete' THEN 'd' END AS _hp_x_op
      FROM (${withinDepth(documents)}) WHERE bytes IS NOT NULL)
    WHERE NOT coalesce(regexp_full_match(${at('type')}, 'bootstrap-(start|complete)|(table|database)-(create|alter|drop)|heartbeat'), false)`;
  return readUpdates(job, changes, decoding);
}
