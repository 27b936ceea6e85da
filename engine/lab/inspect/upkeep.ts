import { sum } from '../../core/collections.ts';
import { count } from '../../core/words.ts';
import type { Snapshot } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { quoteString } from '../../sql/syntax/names.ts';

const SMALL_FILE_BYTES = 100 * 2 ** 20;

/** A piece of upkeep, as the SQL that a user could type for it. */
export interface UpkeepTask {
  readonly title: string;
  readonly purpose: string;
  readonly sql: string;
  /** What it would work on, when that can be told from the table's files. */
  readonly outlook?: { readonly text: string; readonly hasWork: boolean };
  /** A statement that lists what `sql` would remove, and changes nothing. */
  readonly previewSql?: string;
}

/** `name` is the table as SQL spells it. */
export async function upkeepTasks(job: Job, snapshot: Snapshot, name: string): Promise<UpkeepTask[]> {
  const groups = await snapshot.fileGroups(job);
  const small = groups.filter(({ files }) => sum(files, ({ size }) => size) < SMALL_FILE_BYTES);
  const perPartition = new Map<string, number>();
  for (const { partition } of small) perPartition.set(partition, (perPartition.get(partition) ?? 0) + 1);
  const crowded = [...perPartition.values()].filter((files) => files > 1);
  const merging = {
    hasWork: crowded.length > 0,
    text:
      crowded.length > 0
        ? `${count(sum(crowded, Number), 'small file')} in ${count(crowded.length, 'partition')} can be merged.`
        : 'No partition has more than one small file.',
  };
  const mergePurpose = 'Merges small files, so that a query opens fewer. The rows stay the same.';
  const cleanPurpose =
    'Deletes files that only old commits need. Time travel to those commits stops working.';

  if (snapshot.kind === 'delta') {
    return [
      { title: 'Optimize', purpose: mergePurpose, sql: `OPTIMIZE ${name}`, outlook: merging },
      { title: 'Vacuum', purpose: cleanPurpose, sql: `VACUUM ${name}`, previewSql: `VACUUM ${name} DRY RUN` },
    ];
  }

  const table = `table => ${quoteString(name)}`;
  const logs = groups.map(({ files }) => files.filter(({ role }) => role === 'log').length).filter(Boolean);
  const compaction = {
    title: 'Compact',
    purpose: 'Folds log files into new base files, so that readers need not merge them.',
    sql: `CALL run_compaction(op => 'run', ${table})`,
    outlook: {
      hasWork: logs.length > 0,
      text:
        logs.length > 0
          ? `${count(sum(logs, Number), 'log file')} in ${count(logs.length, 'file group')} can be folded in.`
          : 'There are no log files.',
    },
  };
  return [
    ...(snapshot.kind === 'hudi-mor' ? [compaction] : []),
    { title: 'Cluster', purpose: mergePurpose, sql: `CALL run_clustering(${table})`, outlook: merging },
    {
      title: 'Clean',
      purpose: cleanPurpose,
      sql: `CALL run_clean(${table})`,
      previewSql: `CALL run_clean(${table}, dry_run => true)`,
    },
  ];
}
