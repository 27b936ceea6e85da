import { HeadpondError } from '../../../core/errors.ts';
import { sameName } from '../../../core/schema.ts';
import type { WorkingTable } from '../../../duck/duck.ts';
import { columnList, ident } from '../../../duck/quote.ts';
import { ACTION, ADDRESS, type ChangeSet } from '../../../table/change-set.ts';
import { assignedColumns } from '../../../table/files/in-place.ts';
import { ARRIVAL, fieldValues, FORCED, GONE, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import { setting } from '../config/settings.ts';
import { combined, hasRepeats, payloadSupplies } from '../read/combine.ts';
import { isDelete } from '../read/records.ts';
import type { Writing } from './batch.ts';
import { asAddressed, type Contest, lookUp, STORED, WINS } from './contest.ts';
import { indexBehaviour } from './indexes.ts';
import { numberedTable, rowId } from './numbered-rows.ts';
import { duplicatePolicy, insertOperation } from './operation.ts';
import { freshPlacement, loggedKeys, placed, placedInserts, type Placement } from './placement.ts';
import { warnOfBatchOrder, warnOfWarts } from './warts.ts';

/** Places changes as Hudi on Spark does: reduce the batch by key, find each key, and merge by the table's mode. */
export async function placeNatively(
  writing: Writing,
  changes: ChangeSet,
  batch: WorkingTable,
): Promise<Placement> {
  const { job, state, schema } = writing;
  const { config } = state;
  const operation =
    changes.operation === 'insert'
      ? insertOperation(job, config)
      : changes.operation === 'delete'
        ? 'delete'
        : 'upsert';
  const label = operation.toUpperCase();
  const isInPlace = changes.operation === 'update' || changes.operation === 'delete';
  const byAddress = isInPlace || config.key.length === 0;
  const marked = isDelete(config, schema);
  const identity = byAddress
    ? [`${ADDRESS}.slice`, `${ADDRESS}.row`, KEY]
    : indexBehaviour(job, config).isGlobal
      ? [KEY]
      : [PARTITION, KEY];

  // A delete with no ordering value wins whatever it meets, as SQL DELETE does.
  const unordered = fieldValues(schema, config.merge.ordering).map((value) => `${value} IS NULL`);
  const gone = operation === 'delete' ? 'true' : `(${ACTION} = 'delete' OR ${marked})`;
  const forced =
    operation === 'delete' || unordered.length === 0 ? gone : `${gone} AND (${unordered.join(' OR ')})`;
  let incoming = `SELECT *, ${rowId(schema)} AS ${ARRIVAL}, ${gone} AS ${GONE}, ${forced} AS ${FORCED} FROM ${batch.name}`;
  let table = batch.name;
  const merges = operation === 'upsert' || operation === 'delete';
  if (
    !isInPlace &&
    (merges || setting(job, config, 'combineBeforeInsert')) &&
    (await hasRepeats(job.duck, batch, identity))
  ) {
    if (operation === 'upsert' && !setting(job, config, 'combineBeforeUpsert'))
      await refuseRepeat(writing, batch, identity);
    const fields =
      config.merge.ordering.length > 0 || config.merge.byArrival ? config.merge.ordering : config.ordering;
    const sequence = fieldValues(schema, fields);
    const ranking = { key: identity, sequence: [FORCED, ...sequence], arrival: ARRIVAL };
    await warnOfBatchOrder(writing, batch.name, identity);
    table = (
      await numberedTable(
        job.duck,
        schema,
        `${combined(incoming, ranking, schema, payloadSupplies(config.merge))} ORDER BY ${ARRIVAL}`,
      )
    ).name;
    incoming = `FROM ${table}`;
  }

  const policy = merges ? undefined : duplicatePolicy(job, config);
  const isOnlyInserts = !changes.edits && operation !== 'delete' && marked === 'false';
  const looksUp =
    (merges || policy !== undefined) &&
    writing.slices.length > 0 &&
    (!byAddress || changes.edits !== undefined);
  if (!looksUp) {
    if (isOnlyInserts) return freshPlacement(writing, table, label);
    return { records: placedInserts(writing, `FROM (${incoming}) WHERE NOT ${GONE}`, []), operation: label };
  }

  const addressed = changes.edits && !changes.appends ? asAddressed(writing, incoming) : undefined;
  // A MERGE has matched by key already, though its inserts may be given keys that the table has.
  const isSettled = async () =>
    byAddress ||
    (table === batch.name &&
      !indexBehaviour(job, config).isGlobal &&
      (await lookUp(writing, `FROM (${incoming}) WHERE ${ADDRESS} IS NULL`, false)).count === 0);
  const contest = addressed && (await isSettled()) ? addressed : await lookUp(writing, incoming, byAddress);
  if (policy === 'fail') await refuseDuplicate(writing, contest);
  if (policy) return { records: placedInserts(writing, contest.unmatched, []), operation: label };

  await warnOfWarts(writing, changes.operation, contest);
  const { records, inPlace } = await applyMatches(writing, contest, table, byAddress);
  if (!isInPlace || contest !== addressed) return { records, operation: label };
  const assigned = marked === 'false' ? assignedColumns(changes) : undefined;
  return { records, numbered: inPlace, assigned, operation: label };
}

/** All the records, and those that meet a row as a FROM item whose `rowId` is their ARRIVAL. */
async function applyMatches(
  writing: Writing,
  { met, unmatched }: Contest,
  table: string,
  byAddress: boolean,
): Promise<{ records: string; inPlace: string }> {
  const { job, state, schema } = writing;
  const { config } = state;
  const index = indexBehaviour(job, config);
  const supplies = payloadSupplies(config.merge);
  const staysPut = index.isGlobal && !index.movesRows && !byAddress;
  const values = schema.map((column) => {
    const name = ident(column.name);
    if (staysPut && config.partitionBy.some((partition) => sameName(partition, column.name)))
      return `${STORED}.${name}`;
    const has = (alias: string) => `${alias}.${supplies(column)}`;
    if (!supplies(column)) return `i.${name}`;
    return `CASE WHEN i.${GONE} THEN i.${name} WHEN ${WINS} THEN if(${has('i')}, i.${name}, ${STORED}.${name})
      ELSE if(${has(STORED)}, ${STORED}.${name}, i.${name}) END AS ${name}`;
  });
  // Under the partial-update payload an older record still fills in what the stored row lacks.
  const applies = config.merge.keepsOnNull ? `${WINS} OR NOT i.${GONE}` : WINS;
  const moves =
    index.movesRows && !byAddress
      ? `${WINS} AND NOT i.${GONE} AND i.${PARTITION} <> ${STORED}.${PARTITION}`
      : 'false';
  const applied = `(SELECT ${values.join(', ')}, i.${KEY}, i.${PARTITION}, i.${GONE}, i.${FORCED}, i.${ARRIVAL},
      ${STORED}.${SLICE}, ${STORED}.${ROW}, ${STORED}.${PARTITION} AS _hp_home, ${moves} AS _hp_moves
    FROM ${met} WHERE ${applies})`;

  const inPlace = placed(writing, {
    action: `CASE WHEN ${GONE} OR _hp_moves THEN 'delete' ELSE 'update' END`,
    partition: '_hp_home',
    slice: SLICE,
    row: ROW,
    forced: `${FORCED} OR _hp_moves`,
  });
  const columns = `${columnList(schema)}, ${KEY}, ${PARTITION}`;
  const moved =
    moves === 'false'
      ? ''
      : ` UNION ALL SELECT DISTINCT ON (${KEY}) ${columns} FROM ${applied} WHERE _hp_moves`;
  const inserts = placedInserts(writing, `SELECT ${columns} FROM (${unmatched})${moved}`, [
    await loggedKeys(writing, table),
  ]);
  return {
    records: `${inPlace} FROM ${applied} i UNION ALL ${inserts}`,
    inPlace: `(${inPlace}, ${ARRIVAL} AS ${rowId(schema)} FROM ${applied} i)`,
  };
}

/** Spark would keep one row or all of them, by which file each happens to reach. */
async function refuseRepeat(
  { job }: Writing,
  batch: WorkingTable,
  identity: readonly string[],
): Promise<never> {
  const { key } = await job.duck.row<{ key: string }>(
    `SELECT ${KEY} AS key FROM ${batch.name} GROUP BY ${identity.join(', ')} HAVING count(*) > 1 ORDER BY 1 LIMIT 1`,
  );
  throw new HeadpondError(
    'bad-data',
    `Several rows have the key ${key}, and hoodie.combine.before.upsert is false, so Hudi might store them all.`,
    { hint: 'Keep one row for each key, or set it to true.' },
  );
}

async function refuseDuplicate({ job }: Writing, { met }: Contest): Promise<void> {
  const [found] = await job.duck.rows<{ key: string }>(
    `SELECT i.${KEY} AS key FROM ${met} ORDER BY i.${ARRIVAL} LIMIT 1`,
  );
  if (!found) return;
  throw new HeadpondError('bad-data', `The table already has a row with the key ${found.key}.`, {
    hint: 'The session asks inserts to fail on a duplicate. Set hoodie.datasource.insert.dup.policy to drop or none.',
  });
}
