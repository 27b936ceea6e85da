import { HeadpondError } from '../../../core/errors.ts';
import { isTrue } from '../../../core/words.ts';
import type { Schema } from '../../../core/types.ts';
import type { WorkingTable } from '../../../duck/duck.ts';
import { ident, text } from '../../../duck/quote.ts';
import { emptyRelation } from '../../../duck/relation.ts';
import { duckType } from '../../../duck/types.ts';
import { ACTION, ADDRESS, type ChangeSet, type EditRows } from '../../../table/change-set.ts';
import type { Job } from '../../../table/job.ts';
import { fieldValue, KEY, PARTITION } from '../columns.ts';
import { partitionPath } from '../keys/partition.ts';
import { encodeKey, hasTwoEncodings, keyParts } from '../keys/record-key.ts';
import { addressType } from '../read/address.ts';
import { mergedRecords } from '../read/merge.ts';
import { isDelete, type Reading } from '../read/records.ts';
import { numberedTable, rowId } from './numbered-rows.ts';

/** A write in the making. `slices` are all of the state's, and `schema` is the table's after it. */
export interface Writing extends Reading {
  readonly job: Job;
  readonly time: string;
}

/** A change set's rows: the schema's columns, ACTION, ADDRESS, KEY, PARTITION and a `rowId`. `name` may be a subquery. */
export interface Batch extends WorkingTable {
  /** Rows that had no order of arrival to keep are sorted by their slice, with each partition's inserts last. */
  readonly isSorted: boolean;
}

export async function loadBatch(writing: Writing, changes: ChangeSet): Promise<Batch> {
  const { edits, appends, semantics } = changes;
  const isNative = semantics === 'native';
  // A statement's edits are in a working table already, which a copy would only repeat.
  const isHeld = edits && !edits.query && !appends && isNative && rowId(writing.schema) === 'rowid';
  const batch = isHeld ? await viewOf(writing, changes, edits) : await copyOf(writing, changes);
  if (batch.count > 0) await refuseBlanks(writing, batch, isNative);
  return batch;
}

async function viewOf(writing: Writing, changes: ChangeSet, { name, count }: EditRows): Promise<Batch> {
  const rows = `SELECT ${castColumns(writing.schema)}, ${ACTION}, ${ADDRESS}, rowid AS rowid FROM ${name}`;
  return { name: `(${await identified(writing, changes, rows, 'rowid')})`, count, isSorted: false };
}

async function copyOf(writing: Writing, changes: ChangeSet): Promise<Batch> {
  const { job, state, schema } = writing;
  const columns = castColumns(schema);
  const { appends = emptyRelation(schema), edits } = changes;
  const address = addressType(state.config, schema);
  const rows = [
    ...(edits
      ? [`SELECT ${columns}, ${ACTION}, CAST(${ADDRESS} AS ${address}) AS ${ADDRESS} FROM ${edits.name}`]
      : []),
    ...(changes.appends || !edits
      ? [
          `SELECT ${columns}, 'insert' AS ${ACTION}, CAST(NULL AS ${address}) AS ${ADDRESS} FROM (${appends.sql})`,
        ]
      : []),
  ];
  const records = await identified(writing, changes, rows.join(' UNION ALL '), '(row_number() OVER () - 1)');
  const isSorted = edits?.query !== undefined;
  const order = `ORDER BY ${ADDRESS}.slice NULLS LAST, ${ADDRESS}.row, ${PARTITION}, length(${KEY}), ${KEY}`;
  const batch = await numberedTable(job.duck, schema, `${records} ${isSorted ? order : ''}`);
  await edits?.query?.release();
  return { ...batch, isSorted };
}

/** The rows with KEY and PARTITION. `number` is SQL that differs for each. */
async function identified(
  writing: Writing,
  changes: ChangeSet,
  rows: string,
  number: string,
): Promise<string> {
  const { state, schema, time } = writing;
  const { edits, operation, semantics } = changes;
  const storedKey = `CAST(${ADDRESS}.key AS VARCHAR)`;
  const key = await keyOf(writing, `coalesce(${storedKey}, '${time}_0_' || ${number})`);
  const stays = operation === 'update' && semantics === 'native' ? 'true' : `${ACTION} = 'delete'`;
  const addressed = (stored: string, computed: string) =>
    edits ? `CASE WHEN ${stays} THEN ${stored} ELSE ${computed} END` : computed;
  return `SELECT *, ${addressed(storedKey, key)} AS ${KEY},
    ${addressed(`${ADDRESS}.partition`, partitionPath(state.config, schema))} AS ${PARTITION} FROM (${rows})`;
}

export function castColumns(schema: Schema): string {
  return schema
    .map(({ name, type }) => `CAST(${ident(name)} AS ${duckType(type)}) AS ${ident(name)}`)
    .join(', ');
}

/** SQL for a row's record key, which is `generated` in a table without key fields. */
export async function keyOf(writing: Writing, generated: string): Promise<string> {
  const { config } = writing.state;
  if (config.key.length === 0) return generated;
  return encodeKey(keyParts(config, writing.schema), await namesItsKeyField(writing));
}

/** Some releases wrote `id:1` and some `1`. Mixing them would make duplicates, so the stored rows decide. */
async function namesItsKeyField(writing: Writing): Promise<boolean> {
  const { job, state, slices } = writing;
  if (!hasTwoEncodings(state.config)) return false;
  const bare = encodeKey(keyParts(state.config, writing.schema));
  for (const slice of slices) {
    const records = await mergedRecords(job, { ...writing, slices: [slice] });
    const [stored] = await job.duck.rows<{ named: boolean }>(
      `SELECT ${KEY} <> ${bare} AS named FROM (${records}) LIMIT 1`,
    );
    if (stored) return stored.named;
  }
  return !isTrue(state.config.properties['hoodie.write.complex.keygen.new.encoding']);
}

/** What makes a row unusable. Each `when` is SQL, as are the conditions that a row must have values, and that it lacks a key. */
export function faultsOf(
  { state: { config }, schema }: Writing,
  isNative: boolean,
  { live, blankKey }: { readonly live: string; readonly blankKey: string },
) {
  return [
    {
      when: blankKey,
      what: `The record key ${config.key.join(', ')} is null or empty`,
      hint: 'Give each row a key, or filter such rows out.',
    },
    ...(isNative ? config.merge.ordering : []).map((name) => ({
      when: `${live} AND ${fieldValue(schema, name).sql} IS NULL`,
      what: `The ordering field ${name} is null`,
      hint: 'Hudi needs it to choose between versions of a row. Fill it in with coalesce, or filter such rows out.',
    })),
    ...requiredColumns(schema).map((name) => ({
      when: `${live} AND ${ident(name)} IS NULL`,
      what: `The NOT NULL column ${name} is null`,
      hint: 'Give it a value, or filter such rows out.',
    })),
  ];
}

async function refuseBlanks(writing: Writing, batch: WorkingTable, isNative: boolean): Promise<void> {
  const { job, state, schema } = writing;
  const faults = faultsOf(writing, isNative, {
    live: `${ACTION} <> 'delete' AND NOT ${isDelete(state.config, schema)}`,
    blankKey: `${ADDRESS} IS NULL AND ${KEY} IS NULL`,
  });
  const [found] = await job.duck.rows<{ fault: number; position: bigint; key: string | null }>(
    `SELECT CASE ${faults.map(({ when }, i) => `WHEN ${when} THEN ${i}`).join(' ')} END AS fault,
       ${rowId(schema)} + 1 AS position, ${KEY} AS key FROM ${batch.name} WHERE ${faults.map(({ when }) => `(${when})`).join(' OR ')} LIMIT 1`,
  );
  const fault = found && faults[found.fault];
  if (!fault) return;
  const key = found.key === null ? '' : `, whose key is ${text(found.key)}`;
  throw new HeadpondError('bad-data', `${fault.what} in row ${found.position}${key}.`, { hint: fault.hint });
}

function requiredColumns(schema: Schema): string[] {
  return schema.filter(({ nullable }) => !nullable).map(({ name }) => name);
}
