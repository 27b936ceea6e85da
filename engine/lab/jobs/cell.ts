import { tableId } from '../../sql/jobs/stand-ins.ts';
import { createTableText } from '../../sql/statements/inspect/show-create.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import type { QualifiedName } from '../../sql/syntax/tree.ts';
import type { JobReport } from '../check/job-report.ts';
import { checkJob } from '../check/search/check-job.ts';
import { isSimulated, restated } from '../check/search/subject.ts';
import { LSN } from '../simulate/subject.ts';
import { statedClauses } from '../rules/stated.ts';
import type { JobExperiment } from './experiment.ts';

/* What a job's cell asks for, besides its previews. */

/** The key's columns, the parts of the name of the table that has them, and a text that changes when any table is redefined. */
export function outlineOf({ key, subject }: JobExperiment) {
  const definitions = JSON.stringify(
    subject.tables.map(({ format, definition }) => [format.name, definition]),
  );
  return { key: key.map(({ name }) => name), table: subject.judged.name.parts, definitions };
}

export function reportOnJob({ context, body, stated }: JobExperiment): Promise<JobReport> {
  return checkJob(context, body, stated);
}

/** The job as it would read the cell `events`, and the statements that make it tables of its own. */
export function copyOfJob({ context, subject }: JobExperiment, events: string, stem: string) {
  const others = subject.tables.filter((table) => table !== subject.judged);
  const nameOf = (name: QualifiedName) => {
    const other = others.findIndex((own) => tableId(context, own.name) === tableId(context, name));
    return other < 0 ? stem : `${stem}_side_${other + 1}`;
  };
  const table = (name: QualifiedName) => quoteName(nameOf(name));
  // Not LIKE the original, which a fix may change before the notebook is run again.
  const tables = subject.tables.flatMap(({ name, format, snapshot }) =>
    snapshot
      ? `DROP TABLE IF EXISTS ${table(name)};\n${createTableText([nameOf(name)], format, snapshot)};`
      : [],
  );
  // The copy leaves a simulation behind, and with it the knowledge of the true order.
  const { expect = isSimulated(subject) ? `EXPECT ORDER BY ${LSN.name}` : undefined } = statedClauses(
    context.text,
  );
  return {
    tables: tables.join('\n'),
    job: (expect ? `-- ${expect}\n` : '') + restated(subject, { batch: events, table }),
  };
}
