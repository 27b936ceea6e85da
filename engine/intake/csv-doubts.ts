import { slicesOf } from '../core/collections.ts';
import { mapConcurrently } from '../core/concurrently.ts';
import type { Job } from '../table/job.ts';
import { type Cells, COLUMNS_AT_ONCE, FIRST_ROWS } from './csv-cells.ts';
import type { CsvColumn } from './csv-types.ts';
import { FILE, ID, PROBLEM } from './records.ts';

/** A pattern for the cell that names a row of totals, in any case. */
export const TOTAL_LABEL = ' *((grand )?totals?|sum|summe|gesamt):? *';

/** These reads lose nothing, but are seldom what was meant. `texts` are the columns that were inferred as text. */
export async function warnOfOddRows(job: Job, cells: Cells, texts: readonly CsvColumn[]): Promise<void> {
  if (texts.length === 0) return;
  const at = async (id: bigint) => {
    const { file, line } = await cells.placeOf(Number(id));
    return `line ${line} of ${file}`;
  };

  const suspects = await mostlyNumbers(job, `${cells.sql} LIMIT ${FIRST_ROWS}`, texts);
  for (const { name, cell, id } of await mostlyNumbers(job, cells.sql, suspects)) {
    if (id === null) continue;
    const { value } = await job.duck.row<{ value: string }>(
      `SELECT left(${cell}, 80) AS value FROM (${cells.sql}) WHERE ${ID} = ${id}`,
    );
    job.warn({
      message: `The column ${name} holds mostly numbers, but is read as text because of '${value}' on ${await at(id)}.`,
      hint: 'Correct that value, or convert the column with try_cast.',
    });
  }

  const isTotal = texts.map(({ cell }) => `regexp_full_match(${cell}, '(?i)${TOTAL_LABEL}')`);
  const [total] = await job.duck.rows<{ id: bigint }>(`
    SELECT ${ID} AS id FROM (${cells.sql}) WHERE (${isTotal.join(' OR ')})
      AND ${ID} IN (SELECT max(${ID}) FROM (${cells.sql}) WHERE ${PROBLEM} IS NULL GROUP BY ${FILE}) LIMIT 1`);
  if (total)
    job.warn({
      message: `The row on ${await at(total.id)} looks like a total, and is read as data.`,
      hint: 'Leave it out with WHERE.',
    });
}

/** Those columns in which under half of the values are not numbers, with the first such value's row. */
async function mostlyNumbers(job: Job, rows: string, columns: readonly CsvColumn[]) {
  const slices = slicesOf(columns, COLUMNS_AT_ONCE);
  return (await mapConcurrently(slices, (some) => surveyNumbers(job, rows, some), 1)).flat();
}

async function surveyNumbers(job: Job, rows: string, columns: readonly CsvColumn[]) {
  const surveys = columns.map(({ cell }) => {
    const isOdd = `trim(${cell}) <> '' AND TRY_CAST(replace(${cell}, ',', '') AS DOUBLE) IS NULL`;
    const odd = `CASE WHEN ${isOdd} THEN ${ID} END`;
    return `{holds: count(${odd}) * 2 < greatest(count(${cell}), 1), id: min(${odd})}`;
  });
  const { found } = await job.duck.row<{ found: { holds: boolean; id: bigint | null }[] }>(
    `SELECT [${surveys.join()}] AS found FROM (${rows})`,
  );
  return columns.flatMap((column, i) => (found[i]?.holds ? { ...column, id: found[i].id } : []));
}
