import { HeadpondError } from '../../../core/errors.ts';
import { requireField } from '../../../core/schema.ts';
import { formatSchema } from '../../../core/schema-json.ts';
import { identityRule } from '../../../core/supplied-values.ts';
import type { Schema } from '../../../core/types.ts';
import type { WorkingTable } from '../../../duck/duck.ts';
import { ident } from '../../../duck/quote.ts';
import { ACTION, type ChangeSet } from '../../../table/change-set.ts';
import type { Job } from '../../../table/job.ts';
import { numbered, readFiles } from '../files/read.ts';
import { markedAt, nextValue } from '../metadata/identity.ts';
import { layoutOf } from '../metadata/layout.ts';
import type { Definition } from '../metadata/revise.ts';
import type { DeltaTable } from '../table.ts';

/**
 * Gives new rows a value wherever an identity column is null. If it gave any, `definition` records the last, and
 * since a change of metadata conflicts with every other write, no two writers can hand out the same.
 */
export async function withIdentities(
  job: Job,
  base: Definition,
  changes: ChangeSet,
): Promise<{ changes: ChangeSet; definition?: Definition }> {
  const before = layoutOf(base.metadata).schema;
  if (!before.some(identityRule)) return { changes };
  let { appends, edits } = changes;
  let schema = before;
  if (appends) {
    const held = await job.duck.table(appends.sql);
    const filled = await fill(job, schema, held.name, 'true');
    if (filled) await job.duck.drop(held);
    appends = { ...appends, sql: `FROM ${(filled?.rows ?? held).name}` };
    schema = filled?.schema ?? schema;
  }
  const filled = edits && (await fill(job, schema, edits.name, `${ACTION} = 'insert'`));
  edits = filled ? { ...filled.rows, mayRepeat: edits?.mayRepeat } : edits;
  schema = filled?.schema ?? schema;
  return {
    changes: { ...changes, appends, edits },
    definition: schema === before ? undefined : withSchema(base, schema),
  };
}

function withSchema({ protocol, metadata, domains }: Definition, schema: Schema): Definition {
  return { protocol, domains, metadata: { ...metadata, schemaString: formatSchema(schema) } };
}

/** Undefined if no row wants a value. */
async function fill(
  { duck }: Job,
  before: Schema,
  table: string,
  isNew: string,
): Promise<{ rows: WorkingTable; schema: Schema } | undefined> {
  const schema = [...before];
  const values: string[] = [];
  for (const [i, column] of before.entries()) {
    const identity = identityRule(column);
    if (!identity) continue;
    const name = ident(column.name);
    const wants = `${name} IS NULL AND ${isNew}`;
    const { n } = await duck.row<{ n: bigint }>(`SELECT count(*) AS n FROM ${table} WHERE ${wants}`);
    if (n === 0n) continue;
    const first = nextValue(column, identity);
    schema[i] = markedAt(column, first + (n - 1n) * BigInt(identity.step));
    const earlier = `count(CASE WHEN ${wants} THEN 1 END) OVER (ROWS UNBOUNDED PRECEDING) - 1`;
    values.push(
      `CASE WHEN ${wants} THEN ${first} + (${earlier}) * ${identity.step} ELSE ${name} END AS ${name}`,
    );
  }
  if (values.length === 0) return undefined;
  return { rows: await duck.table(`SELECT * REPLACE (${values.join(', ')}) FROM ${table}`), schema };
}

/** SYNC IDENTITY, after which a column generates none of the values that statements gave it. */
export async function withSyncedIdentity(
  job: Job,
  table: DeltaTable,
  base: Definition,
  name: string,
): Promise<Definition> {
  const { schema } = layoutOf(base.metadata);
  const column = requireField(schema, name);
  const identity = identityRule(column);
  if (!identity) throw new HeadpondError('invalid', `${column.name} is not an identity column.`);
  const rows = await readFiles(job, table, numbered(table.files));
  const { last } = await job.duck.row<{ last: bigint | null }>(
    `SELECT ${identity.step > 0 ? 'max' : 'min'}(${ident(column.name)}) AS last FROM (${rows})`,
  );
  return withSchema(base, schema.with(schema.indexOf(column), markedAt(column, last ?? undefined)));
}
