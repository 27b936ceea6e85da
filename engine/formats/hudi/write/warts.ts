import { findField } from '../../../core/schema.ts';
import { columnList } from '../../../duck/quote.ts';
import { laterWins } from '../../../merge/rank.ts';
import type { Operation } from '../../../table/change-set.ts';
import type { Warning } from '../../../table/job.ts';
import { fieldValue, fieldValues, FORCED, GONE, KEY, PARTITION } from '../columns.ts';
import { mergedRecords } from '../read/merge.ts';
import { pruneSlices } from '../read/prune.ts';
import { baseRecords, logRecords, numbered } from '../read/records.ts';
import { groupId } from '../slices/files.ts';
import { isWhole } from '../slices/slices.ts';
import { writeStats } from '../timeline/metadata.ts';
import type { Writing } from './batch.ts';
import { type Contest, STORED, WINS } from './contest.ts';
import { rowId } from './numbered-rows.ts';
import { indexBehaviour } from './indexes.ts';

/** A query of keys, and what to say when it finds any. */
interface Check {
  readonly keys: string;
  warning(keys: string): Warning;
}

/** The search for a key outside its own slice only gives a warning, so it stops at this many slices. */
const MAX_SLICES_SEARCHED = 64;
const USE_A_RULE = 'APPLY CHANGES orders every event, deletes included.';

/** Says where Hudi's own rules lose a row, revive one or double one. */
export async function warnOfWarts(
  writing: Writing,
  operation: Operation,
  { met, unmatched: inserts }: Contest,
): Promise<void> {
  if (operation === 'delete') return;
  const checks = orderingChecks(writing, operation, met);
  const hasInserts = operation !== 'update' && writing.state.config.key.length > 0;
  if (hasInserts)
    checks.push(...(await doubledKeys(writing, inserts)), ...(await revivedKeys(writing, inserts)));
  await runChecks(writing, checks);
}

export async function warnOfBatchOrder(
  writing: Writing,
  batch: string,
  identity: readonly string[],
): Promise<void> {
  const { ordering, merge } = writing.state.config;
  const having = (condition: string) =>
    `SELECT any_value(${KEY}) FROM ${batch} GROUP BY ${identity.join(', ')} HAVING ${condition}`;
  if (merge.byArrival && ordering.length > 0) {
    const values = `row(${fieldValues(writing.schema, ordering).join(', ')})`;
    const keys = having(`arg_max(${values}, ${rowId(writing.schema)}) < max(${values})`);
    return runChecks(writing, [{ keys, warning: commitTimeWarning(ordering) }]);
  }
  const checks = textFields(writing, ordering).map(({ name, sql }) => ({
    keys: having(`TRY_CAST(max(${sql}) AS DOUBLE) < max(TRY_CAST(${sql} AS DOUBLE))`),
    warning: textOrderWarning(name),
  }));
  await runChecks(writing, checks);
}

async function runChecks({ job }: Writing, checks: readonly Check[]): Promise<void> {
  if (checks.length === 0) return;
  const found = await job.duck.rows<{ total: bigint; first: string | null; i: number }>(
    checks
      .map(
        ({ keys }, i) => `SELECT count(DISTINCT k) AS total, min(k) AS first, ${i} AS i FROM (${keys}) t(k)`,
      )
      .join(' UNION ALL '),
  );
  for (const { total, first, i } of found) {
    const warning =
      total > 0n && checks[i]?.warning(total === 1n ? `the key ${first}` : `${total} keys, such as ${first}`);
    if (warning) job.warn(warning);
  }
}

function orderingChecks(writing: Writing, operation: Operation, pairs: string): Check[] {
  const { schema, state } = writing;
  const { ordering, merge } = state.config;
  const met = (condition: string) => `SELECT i.${KEY} FROM ${pairs} WHERE ${condition}`;
  const checks: Check[] = textFields(writing, merge.ordering).map(({ name }) => {
    const [ours, theirs] = [fieldValue(schema, name, 'i').sql, fieldValue(schema, name, STORED).sql];
    return {
      keys: met(
        `NOT i.${FORCED} AND (${ours} < ${theirs}) <> (TRY_CAST(${ours} AS DOUBLE) < TRY_CAST(${theirs} AS DOUBLE))`,
      ),
      warning: textOrderWarning(name),
    };
  });
  if (merge.ordering.length === 0 && ordering.length > 0) {
    checks.push({
      keys: met(
        `NOT i.${GONE} AND NOT ${laterWins(fieldValues(schema, ordering, 'i'), fieldValues(schema, ordering, STORED))}`,
      ),
      warning: commitTimeWarning(ordering),
    });
  }
  if (merge.ordering.length > 0 && operation !== 'insert') {
    checks.push({
      keys: met(`NOT ${WINS}`),
      warning: (keys) => ({
        message: `Hudi ignored the change to ${keys}, because its ${merge.ordering.join(', ')} is lower than the stored row's.`,
      }),
    });
  }
  return checks;
}

function textFields({ schema }: Writing, names: readonly string[]) {
  return names.map((name) => fieldValue(schema, name)).filter(({ type }) => type.kind === 'string');
}

function commitTimeWarning(ordering: readonly string[]): Check['warning'] {
  return (keys) => ({
    message: `An older ${ordering.join(', ')} overwrote a newer one for ${keys}: this table merges by commit time.`,
    hint: USE_A_RULE,
  });
}

function textOrderWarning(name: string): Check['warning'] {
  return (keys) => ({
    message: `The ordering field ${name} holds numbers as text, where '9' is higher than '10'. That chose the lower number for ${keys}.`,
    hint: `Store it as a number: CAST(${name} AS BIGINT).`,
  });
}

async function doubledKeys(writing: Writing, inserts: string): Promise<Check[]> {
  const { job, state, schema } = writing;
  const { key, partitionBy } = state.config;
  if (partitionBy.every((name) => key.includes(name)) || indexBehaviour(job, state.config).isGlobal)
    return [];
  const columns = key.flatMap((name) => findField(schema, name) ?? []);
  if (columns.length === 0 || writing.slices.length > 16 * MAX_SLICES_SEARCHED) return [];
  const keys = { sql: `SELECT ${columnList(columns)} FROM (${inserts})`, schema: columns };
  const slices = await pruneSlices(job, state, writing.slices, { keys });
  if (slices.length === 0 || slices.length > MAX_SLICES_SEARCHED) return [];
  const stored = await mergedRecords(job, { ...writing, slices });
  return [
    { keys: `SELECT ${KEY} FROM (${stored}) SEMI JOIN (${inserts}) USING (${KEY})`, warning: doubledWarning },
  ];
}

function doubledWarning(keys: string): Warning {
  return {
    message: `There is now a row in more than one partition for ${keys}: Hudi's index looks for a key only in its own partition.`,
    hint: 'To move such rows, set hoodie.index.type to GLOBAL_SIMPLE, or use APPLY CHANGES.',
  };
}

/** Hudi keeps no tombstones, but the files from before a recent delete still show the key. */
async function revivedKeys(writing: Writing, inserts: string): Promise<Check[]> {
  const { job, state, schema } = writing;
  const { ordering } = state.config;
  const stats = state.commits
    .flatMap(({ metadata }) => writeStats(metadata))
    .filter(({ numDeletes }) => numDeletes > 0);
  if (ordering.length === 0 || stats.length === 0) return [];
  const before = new Set(
    stats.map(
      ({ partitionPath, fileId, prevCommit }) =>
        `${groupId({ partition: partitionPath, fileId })}@${prevCommit}`,
    ),
  );
  const old = (await state.files(job)).groups
    .flatMap(({ slices, replacedAt }) => (replacedAt ? [] : slices))
    .filter((slice) => before.has(`${slice.id}@${slice.time}`) && isWhole(slice));
  if (old.length === 0) return [];
  const reading = { state, schema, slices: numbered(old.slice(-MAX_SLICES_SEARCHED)) };
  const seen = [await baseRecords(job, reading), (await logRecords(job, reading)).sql].map(
    (sql) => `SELECT ${PARTITION}, ${KEY} FROM (${sql})`,
  );
  return [
    {
      keys: `SELECT ${KEY} FROM (${seen.join(' UNION ALL ')}) SEMI JOIN (${inserts}) USING (${PARTITION}, ${KEY})`,
      warning: (keys) => ({
        message: `This writes ${keys}, which was deleted earlier. Hudi keeps no tombstones, so a late event revives a deleted row.`,
        hint: USE_A_RULE,
      }),
    },
  ];
}
