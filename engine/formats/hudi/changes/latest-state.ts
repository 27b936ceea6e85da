import { unsupported } from '../../../core/errors.ts';
import { columnList, text } from '../../../duck/quote.ts';
import { emptyRelation, type Relation } from '../../../duck/relation.ts';
import type { Job } from '../../../table/job.ts';
import { COMMIT_TIME, META_COLUMNS } from '../avro/schema.ts';
import { mergedRecords } from '../read/merge.ts';
import { numbered } from '../read/records.ts';
import { groupId } from '../slices/files.ts';
import { latestSlices, isWhole } from '../slices/slices.ts';
import { knownCommits, stateOf } from '../state.ts';
import type { HudiTable } from '../table.ts';
import { isCommit } from '../timeline/instant.ts';
import { writeStats } from '../timeline/metadata.ts';
import { cleanedAway, clockOf, commitsIn, type InstantRange } from './range.ts';

/** An incremental query: each row that the range wrote, as it was at the range's end. Deleted rows are absent. */
export async function latestState(job: Job, table: HudiTable, range: InstantRange): Promise<Relation> {
  if (!table.config.populatesMetaFields) {
    throw unsupported(`An incremental query on ${table.location}, whose rows do not record their commit,`, {
      hint: "The table has hoodie.populate.meta.fields = false. Ask for 'cdc' instead.",
    });
  }
  const commits = await commitsIn(job, table, range);
  const times = commits.map(({ time }) => time).sort();
  const [version, last] = [times.at(-1), commits.at(-1)];
  if (version === undefined || !last)
    return emptyRelation([...META_COLUMNS, ...(await stateOf(job, table)).schema]);

  // A commit that was requested within the range and completed after it is not part of its state.
  const instants = table.instants.filter(
    (each) => !isCommit(each) || each.time > version || clockOf(each) <= clockOf(last),
  );
  const state = await stateOf(job, { ...table, instants }, { version });
  const stats = (await knownCommits(job, table, commits)).flatMap(({ metadata }) => writeStats(metadata));
  const written = new Set(
    stats.map(({ partitionPath, fileId }) => groupId({ partition: partitionPath, fileId })),
  );
  const slices = latestSlices((await state.files(job)).groups).filter(({ id }) => written.has(id));
  const lost = slices.find((slice) => !isWhole(slice));
  if (lost) throw cleanedAway(table, version, `the files of ${lost.id} are gone`);

  const schema = [...META_COLUMNS, ...state.schema];
  const records = await mergedRecords(job, { state, schema: state.schema, slices: numbered(slices) });
  return {
    sql: `SELECT ${columnList(schema)} FROM (${records}) WHERE ${COMMIT_TIME} IN (${times.map(text).join()})`,
    schema,
  };
}
