import { findField } from '../../core/schema.ts';
import { field, isNumeric, sameType, type Schema } from '../../core/types.ts';
import type { Relation } from '../../duck/relation.ts';
import { findTable } from '../../sql/tables.ts';
import { widerType } from '../../sql/translate/index.ts';
import { explainChanges } from '../../table/apply/explain.ts';
import { diffRows } from '../../table/diff.ts';
import type { Job } from '../../table/job.ts';
import { readSidecar } from '../../table/sidecar.ts';
import type { Experiment } from './experiment.ts';

/** Whether the stored table holds just what these events would leave in an empty one. An unused table is `missing`. */
export async function storedState({
  context,
  apply,
  changes,
}: Experiment): Promise<'missing' | 'same' | 'different'> {
  const { job } = context;
  const table = await findTable(context, apply.target);
  if (!table) return 'missing';
  const snapshot = await table.format.open(job, table.location);
  const stored = await snapshot.scan(job);
  const { count } = await job.duck.table(`FROM (${stored.sql}) LIMIT 1`);
  if (count === 0 && !(await readSidecar(job, snapshot)).rule) return 'missing';

  const rows = await (await explainChanges(job, undefined, changes)).rows();
  // A table made beforehand may have wider types than the events, and an earlier rule's may have any.
  const columns = rows.schema.flatMap(({ name, type }) => {
    const other = findField(stored.schema, name)?.type;
    const shared =
      other && (sameType(other, type) ? type : isNumeric(other) && isNumeric(type) && widerType(other, type));
    return shared ? field(name, shared) : [];
  });
  if (columns.length < rows.schema.length) return 'different';
  return standing(job, stored, rows, columns);
}

export async function standing(job: Job, stored: Relation, rows: Relation, columns: Schema) {
  const differs = await job.duck.value(`SELECT EXISTS (${diffRows(stored, rows, columns, []).sql})`);
  return differs ? 'different' : 'same';
}
