import { HeadpondError } from '../../core/errors.ts';
import { findField, requireField } from '../../core/schema.ts';
import { field, LONG, type Schema } from '../../core/types.ts';
import { an } from '../../core/words.ts';
import { ident, text } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { FORMATS } from '../../formats/descriptions.ts';
import { fieldList, mergeModeOf, withoutMetaColumns } from '../../formats/hudi/index.ts';
import { debeziumPlaceholders } from '../../merge/placeholder.ts';
import type { Rule } from '../../merge/rule.ts';
import type { Context, Rows } from '../../workspace/context.ts';
import { storable } from '../../sql/evolve.ts';
import { fittingOf } from '../../sql/fitting.ts';
import { type Created, createTable } from '../../sql/statements/create-table.ts';
import { parseName } from '../../sql/syntax/parse.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { formatAt } from '../../sql/tables.ts';
import { planChanges } from '../../table/apply/apply.ts';
import type { Changes } from '../../table/apply/events.ts';
import { fitted } from '../../table/apply/layout.ts';
import type { Overwrite } from '../../table/change-set.ts';
import type { FormatName, Snapshot } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import type { Sidecar } from '../../table/sidecar.ts';
import { ensureDatabase } from '../databases.ts';
import type { Sink, SinkPlan } from '../flow.ts';
import { POSITION, withHidden } from '../input.ts';
import { countedIn } from '../progress.ts';
import { DEBEZIUM_OP, withKeyChanges, withSourceTables, withToastValues } from './debezium.ts';
import { type Transformer, selectedColumns } from './transformers.ts';
import { KEY, ORDERING, PARTITIONS, PAYLOAD } from './write-settings.ts';

export interface Target {
  readonly format: FormatName;
  readonly location: string;
  readonly name: string;
  /** Its name in the catalog, if it is to be synced. */
  readonly syncAs?: string;
  /** In lower case. */
  readonly operation: string;
  readonly schema?: Schema;
  readonly transformers: readonly Transformer[];
}

const OVERWRITES: Record<string, Overwrite | undefined> = {
  insert_overwrite: { scope: 'written-partitions' },
  insert_overwrite_table: { scope: 'table' },
};

export function streamerSink(target: Target): Omit<Sink, 'resume' | 'metadata'> {
  return {
    isDirect: target.transformers.length === 0,
    isRepeatable: target.operation === 'upsert',
    makesColumns: true,
    async find(context) {
      const { location } = target;
      const format = await formatAt(context, location);
      if (!format || format.name === target.format) return format && { format, location, label: location };
      throw new HeadpondError('invalid', `${location} holds ${an(format.name)} table.`, {
        hint: `Pass --target-format ${format.name}.`,
      });
    },
    createEmpty: async (context) => (await ensureTable(context, target, [])).table,
    async prepare(context, batch) {
      const { job } = context;
      let rows: Rows = batch.rows;
      for (const transform of target.transformers) rows = await transform(context, rows);
      const arriving = shaped(job, rows, target.schema);
      const upserts = !FORMATS[target.format].hasRecordKeys && target.operation === 'upsert';
      return {
        ...(await ensureTable(context, target, arriving.schema)),
        arriving: () => Promise.resolve({ schema: arriving.schema, rows: arriving }),
        async plan(snapshot, saved) {
          const sidecar = withSourceTables(saved, batch.feed, fieldList(job.settings.get(KEY)));
          const hasToast =
            target.operation === 'upsert' &&
            /PostgresDebezium/.test(job.settings.get(PAYLOAD) ?? '') &&
            findField(arriving.schema, DEBEZIUM_OP);
          if (upserts) {
            const changes = upsertAsRule(job, sidecar, arriving);
            return planChanges(
              job,
              snapshot,
              sidecar,
              hasToast ? await withKeyChanges(job, snapshot, changes) : changes,
            );
          }
          const whole =
            hasToast && job.settings.has(KEY)
              ? await withToastValues(job, snapshot, upsertAsRule(job, sidecar, arriving))
              : arriving;
          return { ...nativeWrite(job, snapshot, whole, target), sidecar: () => Promise.resolve(sidecar) };
        },
      };
    },
  };
}

/** The rows to write: without Hudi's meta columns, and in the target schema if there is one. */
function shaped(job: Job, rows: Rows, schema: Schema | undefined): Relation {
  const columns = selectedColumns(rows).filter((column) => withoutMetaColumns([column]).length > 0);
  if (!schema) return { sql: withHidden(rows.sql, columns, []).sql, schema: storable(columns) };
  const left = columns.filter(({ name }) => !findField(schema, name)).map(({ name }) => name);
  if (left.length > 0) job.warn({ message: `The target schema leaves out ${left.join(', ')}.` });
  return inSchema(job, { sql: rows.sql, schema: columns }, storable(schema));
}

function inSchema(job: Job, rows: Relation, schema: Schema): Relation {
  const columns = schema.map(
    (column) => `${fitted(fittingOf(job), rows.schema, column)} AS ${ident(column.name)}`,
  );
  return { sql: `SELECT ${columns.join(', ')} FROM (${rows.sql})`, schema };
}

async function ensureTable(
  context: Context,
  target: Target,
  schema: Schema,
): Promise<Omit<Created, 'attached'>> {
  const { job, engine } = context;
  const { format, location, syncAs } = target;
  // Hudi reads this setting itself, with the key's.
  const partitionBy = FORMATS[format].hasRecordKeys ? [] : fieldList(job.settings.get(PARTITIONS));
  const wanted = {
    format,
    location,
    schema,
    partitionBy,
    properties: {},
    name: target.name,
    rule: { key: [], ordering: [] },
  };
  const own = { format: engine.formats[format], location, label: location };
  const isNew = !(await own.format.exists(job, location));
  const created = isNew
    ? await createTable(context, parseName(`${format}.${quoteName(location)}`), wanted)
    : { table: own, undo: () => Promise.resolve() };
  if (syncAs === undefined || engine.catalog.tableAt(location)) return created;
  await ensureDatabase(context, parseName(syncAs));
  const listed = await createTable(context, parseName(syncAs), wanted);
  return { table: created.table, undo: () => listed.undo().then(() => created.undo()) };
}

function nativeWrite(job: Job, snapshot: Snapshot, rows: Relation, { operation }: Target): SinkPlan {
  const schema = fittingOf(job, { addColumns: true }).evolve(snapshot, rows.schema);
  return {
    changes: {
      operation: 'insert',
      semantics: 'native',
      schema,
      appends: inSchema(job, rows, schema),
      overwrite: OVERWRITES[operation],
    },
  };
}

/** For a format with no upsert of its own, Hudi's record key, ordering field and delete markers make a rule. */
function upsertAsRule(job: Job, sidecar: Sidecar, events: Relation): Changes {
  const columns = (setting: string) =>
    fieldList(job.settings.get(setting)).map((name) => requireField(events.schema, name));
  const [key, ordering] = [columns(KEY), columns(ORDERING)];
  if (key.length === 0)
    throw new HeadpondError('invalid', `An upsert needs ${KEY}.`, {
      hint: 'Set it, or pass --op INSERT.',
    });
  const merge = mergeModeOf(
    {
      'hoodie.compaction.payload.class': job.settings.get(PAYLOAD) ?? '',
      'hoodie.record.merge.mode': job.settings.get('hoodie.record.merge.mode') ?? '',
    },
    ordering.map(({ name }) => name),
  );
  const { deleteMarker } = merge;
  const isDebezium = deleteMarker?.column === DEBEZIUM_OP;
  const markers = {
    _hoodie_is_deleted: 'true',
    ...(deleteMarker && { [deleteMarker.column]: text(deleteMarker.value) }),
  };
  const deletes = Object.entries(markers).flatMap(([name, value]) =>
    findField(events.schema, name) ? [`${ident(name)} = ${value}`] : [],
  );

  const byLog = ['_event_lsn', '_event_bin_file', '_event_pos', '_event_row'].flatMap(
    (name) => findField(events.schema, name) ?? [],
  );
  const byArrival = merge.byArrival || merge.ordering.length === 0;
  const batch = {
    ...field(POSITION, LONG),
    sql: `${countedIn(sidecar)}::BIGINT`,
    isColumn: false,
  };
  const own = (isDebezium ? byLog : ordering).map((column) => ({
    ...column,
    sql: ident(column.name),
    isColumn: true,
  }));
  const rule: Rule = {
    key: key.map(({ name }) => name),
    sequence: byArrival || own.length === 0 ? [batch, ...own] : own,
    columns: events.schema,
    deleteWhen: deletes.join(' OR ') || undefined,
    ignoreNullUpdates: merge.keepsOnNull ?? false,
    unchangedWhen: isDebezium ? debeziumPlaceholders(events.schema) : undefined,
  };
  return { rule, events, fitting: fittingOf(job, { addColumns: true }) };
}
