import { HeadpondError } from '../../../core/errors.ts';
import type { Schema } from '../../../core/types.ts';
import type { WorkingTable } from '../../../duck/duck.ts';
import { ACTION, ADDRESS } from '../../../table/change-set.ts';
import { KEY, ROW, SLICE } from '../columns.ts';
import type { TableConfig } from '../config/table-config.ts';
import { keyParts } from '../keys/record-key.ts';
import { mergedRecords } from '../read/merge.ts';
import type { Writing } from './batch.ts';

/** Hudi joins a key's parts without escaping them, so two different keys can have one text. */
export function canCollide(config: TableConfig, schema: Schema): boolean {
  return config.key.length > 1 && keyParts(config, schema).some(({ type }) => type.kind === 'string');
}

export async function refuseCollisions(writing: Writing, batch: WorkingTable): Promise<void> {
  const { job, state, schema } = writing;
  if (batch.count === 0 || !canCollide(state.config, schema)) return;
  const parts = keyParts(state.config, schema);

  const shown = parts.map(({ sql, type }) =>
    type.kind === 'string'
      ? `coalesce(CAST(to_json(${sql}) AS VARCHAR), 'null')`
      : `coalesce(CAST(${sql} AS VARCHAR), 'null')`,
  );
  const keys = (from: string) =>
    `SELECT ${KEY}, concat_ws(', ', ${shown.join(', ')}) AS _hp_parts FROM ${from}`;
  // Only text with a comma too many, or one of Hudi's words for a blank, can be read in two ways.
  const doubtful = await job.duck.table(`${keys(batch.name)} WHERE ${ACTION} <> 'delete'
    AND (len(string_split(${KEY}, ',')) > ${parts.length} OR regexp_matches(${KEY}, '__(null|empty)__'))`);
  if (doubtful.count === 0) return;

  const stored = `(${await mergedRecords(job, writing)}) s SEMI JOIN ${doubtful.name} USING (${KEY})
    ANTI JOIN (SELECT ${ADDRESS} FROM ${batch.name}) i ON i.${ADDRESS}.slice = s.${SLICE} AND i.${ADDRESS}.row = s.${ROW}`;
  const [clash] = await job.duck.rows<{ key: string; first: string; second: string }>(
    `SELECT ${KEY} AS key, min(_hp_parts) AS first, max(_hp_parts) AS second
     FROM (FROM ${doubtful.name} UNION ALL ${keys(stored)}) GROUP BY ${KEY} HAVING first <> second ORDER BY key LIMIT 1`,
  );
  if (!clash) return;
  throw new HeadpondError(
    'bad-data',
    `The keys (${clash.first}) and (${clash.second}) differ, but Hudi encodes both as ${clash.key}.`,
    {
      hint: 'One row would overwrite the other. Make the key a single column, such as a hash of its parts, or use a Delta table.',
    },
  );
}
