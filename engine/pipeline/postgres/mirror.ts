import { findField, sameName } from '../../core/schema.ts';
import { field, type Field, isFloating, LONG, sameType, type Schema } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import { typedNull } from '../../duck/types.ts';
import type { Rule } from '../../merge/rule.ts';
import { fittingOf } from '../../sql/fitting.ts';
import { planChanges } from '../../table/apply/apply.ts';
import { withPreviousKeys } from '../../table/apply/key-changes.ts';
import { layoutOf, schemaOf, SEQUENCE } from '../../table/apply/layout.ts';
import { recordColumns } from '../../table/apply/recorded-columns.ts';
import { ACTION, ADDRESS, type ChangeSet } from '../../table/change-set.ts';
import type { Snapshot } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import type { Sidecar } from '../../table/sidecar.ts';
import type { Format } from '../../workspace/format.ts';
import type { SinkPlan } from '../flow.ts';
import { POSITION } from '../input.ts';
import type { Table } from './catalog.ts';
import type { Problem } from './checks.ts';
import { EVENT, type Events, eventsOf, isUnchanged } from './events.ts';
import type { ChangesDelivery, CopyDelivery, Delivery } from './subscription.ts';

// How a delivery is written to a mirror: a table that has the same rows as its source.

const ADDS_COLUMNS = { addColumns: true };
const EXACT = { semantics: 'exact' } as const;

const columnsOf = ({ columns }: Table): Schema => columns.map(({ name, type }) => field(name, type));

function valuesFor(schema: Schema, given: Schema): string {
  return schema
    .map(({ name, type }) => `${findField(given, name) ? ident(name) : typedNull(type)} AS ${ident(name)}`)
    .join(', ');
}

/** Undefined for a table without a key. `counted` changes came before this delivery. */
export function ruleOf(table: Table, counted = 0): Rule | undefined {
  if (table.key.length === 0) return undefined;
  return {
    key: table.key.flatMap((part) => table.columns.find(({ source }) => source === part)?.name ?? []),
    sequence: [{ ...field(POSITION, LONG), sql: `(${EVENT.number} + ${counted})`, isColumn: false }],
    columns: columnsOf(table),
    deleteWhen: `${EVENT.op} = 'd'`,
    truncateWhen: `${EVENT.op} = 't'`,
    allowsEmptyKeys: true,
  };
}

export function mirrorSchema(table: Table): Schema {
  const rule = ruleOf(table);
  return rule ? schemaOf(rule) : columnsOf(table);
}

/** A column whose name means something else in a mirror would be lost there, or would delete its rows. */
export function mirrorProblem({ name, key, columns }: Table, format?: Format): Problem | undefined {
  if (key.length > 0 && findField(columns, SEQUENCE)) {
    return {
      message: `${name} has a column ${SEQUENCE}, which its mirror needs for itself.`,
      advice: 'Rename the column, or read the table through a rule of your own.',
    };
  }
  const { metaColumns = [], deleteFlag = '' } = format?.dialect ?? {};
  const taken = columns.find(
    (column) =>
      findField(metaColumns, column.name) ??
      (column.type.kind === 'boolean' && sameName(column.name, deleteFlag)),
  );
  return (
    taken && {
      message: `${name} has a column ${taken.name}, which ${format?.title} needs for itself.`,
      advice: 'Rename the column, or capture the table in another format.',
    }
  );
}

export async function planMirror(
  job: Job,
  snapshot: Snapshot,
  sidecar: Sidecar,
  delivery: Delivery,
  counted: number,
): Promise<SinkPlan> {
  const rule = ruleOf(delivery.table, counted);
  if ('rows' in delivery) return planCopy(job, snapshot, sidecar, delivery, rule, counted);
  const schema = fittingOf(job, ADDS_COLUMNS).evolve(snapshot, columnsOf(delivery.table));
  if (delivery.changes.length === 0) return { changes: { ...EXACT, operation: 'insert', schema } };
  return rule
    ? planByKey(job, snapshot, sidecar, delivery, rule)
    : planByValues(job, snapshot, eventsOf(delivery), schema);
}

/** A copy has one row for each key and replaces all, so it streams to files without meeting the resolver. */
function planCopy(
  job: Job,
  snapshot: Snapshot,
  sidecar: Sidecar,
  { table, rows }: CopyDelivery,
  rule: Rule | undefined,
  counted: number,
): SinkPlan {
  const wanted = mirrorSchema(table);
  // Not every format can drop a column, so one that the source has lost stays, with nulls.
  const kept = snapshot.schema.map((stored) => {
    const { type } = findField(wanted, stored.name) ?? stored;
    return sameType(type, stored.type) ? stored : field(stored.name, type);
  });
  const schema = [...kept, ...wanted.filter(({ name }) => !findField(kept, name))];
  const numbered = rule ? `SELECT *, ${counted}::BIGINT AS ${SEQUENCE} FROM (${rows.sql})` : rows.sql;
  const sql = `SELECT ${valuesFor(schema, wanted)} FROM (${numbered})`;
  const state = rule && {
    ...layoutOf(rule, fittingOf(job)).state,
    columns: recordColumns(schema, { ...snapshot, schema: [] }),
  };
  const replaces = sidecar.streams !== undefined;
  return {
    changes: {
      ...EXACT,
      operation: 'insert',
      schema,
      appends: { sql, schema },
      ...(replaces && { overwrite: { scope: 'table' } }),
    },
    sidecar: () => Promise.resolve({ ...sidecar, rule: state }),
    counts: { inserted: rows.count },
  };
}

async function planByKey(
  job: Job,
  snapshot: Snapshot,
  sidecar: Sidecar,
  delivery: ChangesDelivery,
  keyed: Rule,
): Promise<SinkPlan> {
  const events = eventsOf(delivery);
  const unchanged = events.schema.flatMap(({ name }, place) =>
    events.unchanged.includes(place) ? [[name, isUnchanged(place)] as const] : [],
  );
  const rule = { ...keyed, unchangedWhen: Object.fromEntries(unchanged) };
  const mayMoveValues = unchanged.length > 0 && delivery.changes.some(({ hasKeyChange }) => hasKeyChange);
  const linked =
    mayMoveValues &&
    (await withPreviousKeys(job, rule, events, {
      isCreate: `${EVENT.op} = 'k'`,
      position: [EVENT.number],
      unfiltered: events.sql,
      isCertain: false,
      target: () => Promise.resolve(undefined),
    }));
  return planChanges(job, snapshot, sidecar, {
    rule,
    events,
    ...linked,
    fitting: fittingOf(job, ADDS_COLUMNS),
  });
}

/** Without a key, rows with the same values are alike: each is added or removed as often as its changes add up to. */
async function planByValues(job: Job, snapshot: Snapshot, events: Events, schema: Schema): Promise<SinkPlan> {
  const { duck } = job;
  const columns = columnList(events.schema);
  const read = await duck.table(events.sql);
  const { last } = await duck.row<{ last: bigint }>(
    `SELECT coalesce(max(${EVENT.number}), 0) AS last FROM ${read.name} WHERE ${EVENT.op} = 't'`,
  );
  const net = await duck.table(`
    SELECT ${columns}, ${minusZeros(events.schema)} AS _hp_zeros, sum(if(${EVENT.op} = 'd', -1, 1))::BIGINT AS _hp_net FROM ${read.name}
    WHERE ${EVENT.number} > ${last} GROUP BY ALL HAVING _hp_net <> 0`);
  const values = valuesFor(schema, events.schema);
  const added = `SELECT ${values} FROM (SELECT *, unnest(range(_hp_net)) AS _hp_copy FROM ${net.name})`;
  const removed = await duck.table(`FROM ${net.name} WHERE _hp_net < 0`);
  const base = { ...EXACT, operation: 'apply-changes', schema } as const;
  if (last > 0 || removed.count === 0) {
    const overwrite: ChangeSet['overwrite'] = last > 0 ? { scope: 'table' } : undefined;
    return { changes: { ...base, operation: 'insert', appends: { sql: added, schema }, overwrite } };
  }

  const stored = await snapshot.scan(job, { addresses: true });
  const storedValue = ({ name, type }: Field) =>
    findField(stored.schema, name) ? `t.${ident(name)}` : typedNull(type);
  const isAlike = events.schema.map(
    (column) => `r.${ident(column.name)} IS NOT DISTINCT FROM ${storedValue(column)}`,
  );
  const alike = `
    SELECT ${columns}, row_number() OVER () AS _hp_group, -sum(_hp_net) AS _hp_wanted,
      map(list(_hp_zeros), list(-_hp_net)) AS _hp_by_zeros
    FROM ${removed.name} GROUP BY ${columns}`;
  const matches = `
    SELECT r.*, t.${ADDRESS}, ${minusZeros(events.schema, storedValue)} AS _hp_zeros
    FROM (${stored.sql}) t JOIN (${alike}) r ON ${isAlike.join(' AND ')}`;
  // Rows with the same zeros go first. Others must do too, since a Parquet dictionary keeps only one of 0 and -0.
  const deletes = `
    FROM (
      SELECT *, row_number() OVER (PARTITION BY _hp_group, _hp_zeros) <= coalesce(_hp_by_zeros[_hp_zeros], 0) AS _hp_is_exact
      FROM (${matches}))
    QUALIFY row_number() OVER (PARTITION BY _hp_group ORDER BY _hp_is_exact DESC) <= _hp_wanted`;
  const edits = await duck.table(`
    SELECT ${values}, 'delete' AS ${ACTION}, ${ADDRESS} FROM (${deletes}) UNION ALL SELECT *, 'insert', NULL FROM (${added})`);
  return { changes: { ...base, edits } };
}

/** SQL for a text that shows where a row has -0, which DuckDB takes for 0 when it groups or joins. */
function minusZeros(schema: Schema, valueOf = ({ name }: Field) => ident(name)): string {
  const test = (sql: string) => `coalesce(${sql} = 0 AND signbit(${sql}), false)`;
  const tests = schema.flatMap((column) => {
    const { type } = column;
    if (isFloating(type)) return test(valueOf(column));
    if (type.kind !== 'array' || !isFloating(type.element)) return [];
    return `CAST(list_transform(${valueOf(column)}, lambda _hp_value: ${test('_hp_value')}) AS VARCHAR)`;
  });
  return `concat(${["''", ...tests].join(', ')})`;
}
