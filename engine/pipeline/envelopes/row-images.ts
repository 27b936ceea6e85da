import { findField, sameName } from '../../core/schema.ts';
import { arrayOf, STRING } from '../../core/types.ts';
import { ident, text } from '../../duck/quote.ts';
import { typedNull } from '../../duck/types.ts';
import { CARRIED, PROBLEM } from '../../intake/records.ts';
import { SENT } from '../../sql/feed.ts';
import type { Job } from '../../table/job.ts';
import { hidden } from '../input.ts';
import type { DecodedFeed } from './changes.ts';
import type { Decoding } from './decode.ts';

// Unless MySQL's binlog_row_image is FULL, an update leaves out columns that it did not set. A producer that omits
// nulls still has a column among the old values when it became null, so one that is in neither image is unchanged.

const namesIn = (json: string) =>
  `CASE WHEN mysql_old IS NOT NULL THEN list_transform(TRY(json_keys(${json})), lambda name: lower(name)) END`;

/** The names among an update's new values and its old ones. */
export const IMAGE_NAMES = `${namesIn('image')} AS _hp_x_new_names, coalesce(${namesIn('mysql_old')}, []) AS _hp_x_old_names`;

/** Tells a rule which columns each update left out, if any did. `changes` has IMAGE_NAMES. */
export async function withLeftOut(
  job: Job,
  changes: string,
  records: DecodedFeed,
  { key, known, target }: Decoding,
): Promise<DecodedFeed> {
  if (!key) return records;
  const updates = await job.duck.rows<{ names: string[]; old: string[]; isMove: boolean }>(`
    SELECT DISTINCT _hp_x_new_names AS names, _hp_x_old_names AS old, _hp_x_op = 'c' AS isMove
    FROM (${changes}) WHERE problem IS NULL AND _hp_x_new_names IS NOT NULL`);
  const isKey = (name: string) => key.some((own) => sameName(own, name));
  // A row under a new key must ask for the old row's values by name.
  const stored = updates.some(({ isMove }) => isMove)
    ? target?.schema.filter(({ name }) => !name.startsWith('_'))
    : [];
  const lacking = (known ?? stored ?? []).filter(({ name }) => !findField(records.schema, name));
  const schema = [...records.schema, ...lacking];
  const leftOut = schema
    .map(({ name }) => name)
    .filter((name) =>
      updates.some(({ names, old }) => ![...names, ...(isKey(name) ? [] : old)].includes(name.toLowerCase())),
    );
  if (leftOut.length === 0) return records;

  const columns = schema.map(
    ({ name, type }) => `${findField(lacking, name) ? typedNull(type) : ident(name)} AS ${ident(name)}, `,
  );
  const keyless = leftOut.filter(isKey).map(
    (name) => `, CASE WHEN NOT list_contains(_hp_x_new_names, ${text(name.toLowerCase())})
      THEN ${text(`it is an update without its key column ${name}, so MySQL's binlog_row_image must be FULL`)} END`,
  );
  const sent = 'CASE WHEN _hp_x_new_names IS NOT NULL THEN _hp_x_new_names || _hp_x_old_names END';
  return {
    ...records,
    schema,
    sql: `SELECT ${columns.join('')} ${CARRIED}, coalesce(${PROBLEM}${keyless.join('')}) AS ${PROBLEM} FROM (${records.sql})`,
    hidden: [...records.hidden, hidden(SENT, arrayOf(STRING), sent)],
    feed: {
      ...records.feed,
      leftOut: leftOut.filter((name) => !isKey(name)),
      isMinimal: updates.every(({ old }) => old.every(isKey)),
    },
  };
}
