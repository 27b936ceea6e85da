import { typeName } from '../../core/types.ts';
import { quoteString } from '../../sql/syntax/names.ts';
import { tombstonesOf } from '../../table/apply/tombstones.ts';
import { rowKey } from '../../table/diff.ts';
import type { Commit, Properties, TableKind, TableRef } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { currentRule } from '../../table/apply/recorded-columns.ts';
import type { UpkeepTask } from '../../table/upkeep.ts';

const MOST_COMMITS = 500;

export interface Overview {
  readonly kind: TableKind;
  readonly location: string;
  readonly columns: readonly ColumnInfo[];
  /** What pairs two rows up as an update. Empty when the table has no known key. */
  readonly key: readonly string[];
  readonly facts: Properties;
  readonly properties: Properties;
  /** Why Headpond cannot write it, and the statement that ends that. */
  readonly obstacle?: { readonly reason: string; readonly consequence: string; readonly sql: string };
  readonly rule?: {
    readonly sequence: readonly string[];
    readonly scdType: 1 | 2;
    readonly tombstones: number;
  };
  /** Oldest first. */
  readonly commits: readonly Commit[];
  readonly hasOlderCommits: boolean;
}

export interface ColumnInfo {
  readonly name: string;
  readonly type: string;
  readonly nullable: boolean;
  readonly comment?: string;
  readonly roles: readonly ('key' | 'ordering' | 'partition')[];
}

/** What a table is, and the commits that made it. `table` is its name as SQL spells it. */
export async function overviewOf(job: Job, { format, location }: TableRef, table: string): Promise<Overview> {
  const snapshot = await format.open(job, location);
  const { obstacle } = snapshot;
  const rule = await currentRule(job, snapshot);
  const key = await rowKey(job, snapshot);
  const history = await format.history(job, location, MOST_COMMITS + 1);
  const sequence = rule?.sequence.map(({ name }) => name);
  const ordering = rule?.home === 'columns' && sequence ? sequence : snapshot.ordering;
  const roles = { key, ordering, partition: snapshot.partitionBy };

  return {
    kind: snapshot.kind,
    location,
    columns: snapshot.schema.map(({ name, type, nullable, metadata }) => ({
      name,
      type: typeName(type),
      nullable,
      comment: typeof metadata?.comment === 'string' ? metadata.comment : undefined,
      roles: (['key', 'ordering', 'partition'] as const).filter((role) => roles[role].includes(name)),
    })),
    key,
    facts: snapshot.facts,
    properties: snapshot.properties,
    obstacle: obstacle && {
      reason: obstacle.reason,
      consequence: obstacle.consequence,
      sql: obstacle.statement(quoteString(table)),
    },
    rule: sequence && {
      sequence,
      scdType: rule?.home === 'history' ? 2 : 1,
      tombstones: await job.duck.count((await tombstonesOf(job, snapshot)).sql),
    },
    commits: history.slice(0, MOST_COMMITS).reverse(),
    hasOlderCommits: history.length > MOST_COMMITS,
  };
}

export async function upkeepTasks(
  job: Job,
  { format, location }: TableRef,
  table: string,
): Promise<UpkeepTask[]> {
  const snapshot = await format.open(job, location);
  return format.upkeep(snapshot, await snapshot.fileGroups(job), table);
}
