import { HeadpondError, required, type Span, unsupported } from '../../../core/errors.ts';
import { findField, requireField, sameName } from '../../../core/schema.ts';
import { type Field, sameType, typeName } from '../../../core/types.ts';
import { raise } from '../../../duck/errors.ts';
import { ident, text } from '../../../duck/quote.ts';
import {
  ARRIVAL,
  type Equality,
  equalityIn,
  keysOf,
  matchByCondition,
  type Matching,
  type Merging,
} from '../../../sql/statements/merge/matching.ts';
import { type Assigned, memberOf } from '../../../sql/statements/write/assignments.ts';
import { stored } from '../../../sql/statements/write/target.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import type { Expression, MergeClause } from '../../../sql/syntax/tree.ts';
import { conjunctsOf } from '../../../sql/syntax/walk.ts';
import { translateExpression, type Typed } from '../../../sql/translate/index.ts';
import type { Job } from '../../../table/job.ts';
import { setting } from '../config/settings.ts';
import { type TableConfig, tableConfig } from '../config/table-config.ts';
import { partitionFolder } from '../keys/partition.ts';
import { keyGeneratorOf } from '../keys/record-key.ts';
import { indexBehaviour } from '../write/indexes.ts';

// Hudi does not join. It upserts the source by record key, and runs the clauses as each record merges.

type Part = Pick<Equality, 'column' | 'value'>;

const withoutCasts = (side: Expression): Expression =>
  side.kind === 'cast' ? withoutCasts(side.operand) : side;

/** Hudi tries every UPDATE before the DELETE, whatever order they were written in. */
export function inHudiOrder(clauses: readonly MergeClause[]): MergeClause[] {
  const bySource = clauses.find(({ when }) => when === 'not-matched-by-source');
  if (bySource) {
    throw unsupported('WHEN NOT MATCHED BY SOURCE on a Hudi table', {
      hint: 'Hudi on Spark ignores it. Run a DELETE or UPDATE afterwards, or use APPLY CHANGES … FROM SNAPSHOT.',
      span: bySource.span,
    });
  }
  const deletes = clauses.filter(({ action }) => action === 'delete');
  if (deletes[1]) {
    throw new HeadpondError('invalid', 'Hudi takes one DELETE clause in a MERGE.', {
      hint: 'Join their conditions with OR.',
      span: deletes[1].span,
    });
  }
  return [...clauses.filter(({ action }) => action !== 'delete'), ...deletes];
}

/** Keeps one source row for each record, and matches it by key, and by partition unless the index is global. */
export async function matchByRecordKey(merging: Merging): Promise<Matching> {
  const { snapshot, statement, context } = merging;
  if (snapshot.key.length === 0 || snapshot.schema.length === 0) return matchByCondition(merging);
  const config = tableConfig(snapshot.location, snapshot.properties);
  const nested = snapshot.key.find((name) => !findField(snapshot.schema, name));
  if (nested)
    throw unsupported(`MERGE into a Hudi table with the nested record key ${nested}`, {
      hint: 'Use INSERT, UPDATE or DELETE.',
    });
  requireKeyAssigned(merging, config);
  const equalities = await keyEqualities(merging);
  const inCondition = (column: Field) => equalities.find((equality) => equality.column === column)?.value;

  const key = snapshot.key.map((name) => {
    const column = requireField(snapshot.schema, name);
    const value = inCondition(column);
    if (value) return { column, value: asStored(merging, value, column) };
    throw refusal(
      `ON must match the Hudi table's record key, but leaves out ${name}.`,
      `Add ${name} = ${name}, with each side's alias.`,
      statement.on.span,
    );
  });
  const partition = (indexBehaviour(context.job, config).isGlobal ? [] : snapshot.partitionBy).map((name) => {
    const column = requireField(snapshot.schema, name);
    const value = inCondition(column) ?? sourceColumn(merging, name);
    if (value) return { column, value: asStored(merging, value, column) };
    throw refusal(
      `Hudi looks for a key in one partition, and the source has no ${name}.`,
      `Select ${name} in the source, or match it in ON.`,
      statement.source.span,
    );
  });

  const ranked = config.merge.byArrival ? [] : await orderingOf(merging, snapshot.ordering);
  const newestFirst = ranked.map(({ value }) => `${value.sql} DESC NULLS LAST`);
  // Different values can share a partition, as the times of one day may.
  const identifying = (column: Field, sql: string) =>
    key.some((part) => part.column.name === column.name)
      ? sql
      : `(${partitionFolder(config, { ...column, sql })})`;
  const parts = [...key, ...partition];
  const arriving = parts.map(({ column, value }) => identifying(column, value.sql));
  const isKept = (column: Field, sql: string) =>
    `${identifying(column, `t.${ident(column.name)}`)} IS NOT DISTINCT FROM ${identifying(column, sql)}`;
  const rank = `row_number() OVER (PARTITION BY ${arriving.join(', ')} ORDER BY ${[...newestFirst, `${ARRIVAL} DESC`].join(', ')})`;
  const equal = ['timestamp', 'custom'].includes(keyGeneratorOf(config)) ? key : parts;
  // No stored key is wholly null.
  const keys = keysOf(merging.rows, equal.length === 1 ? equal : await withoutNulls(merging, equal));
  return {
    rows: `(SELECT * FROM ${merging.rows} s QUALIFY ${rank} = 1)`,
    on: parts.map(({ column, value }) => isKept(column, value.sql)).join(' AND '),
    scan: { keys: keys && { ...keys, isFew: merging.hasFewRows } },
    guard(column, sql) {
      if (!parts.some((part) => part.column.name === column.name)) return sql;
      const message = `Hudi finds a record by ${column.name}, so MERGE cannot change it. Delete the row, and insert a new one.`;
      return `CASE WHEN ${isKept(column, sql)} THEN ${sql} ELSE ${raise('invalid', text(message))} END`;
    },
  };
}

/** Hudi builds a whole record from a clause's assignments, unless it can update the stored row or log a part of one. */
function requireKeyAssigned({ statement, context: { job } }: Merging, config: TableConfig): void {
  for (const { action, assignments, span } of statement.clauses) {
    if (assignments === '*' || action === 'delete' || (action === 'update' && !config.mergeOnRead)) continue;
    const name = config.key.find(
      (part) => !assignments.some(({ column }) => sameName(column.parts.at(-1) ?? '', part)),
    );
    if (name === undefined) continue;
    const hint = `Assign ${name} from the source too.`;
    if (action === 'insert')
      throw refusal(`INSERT must assign the Hudi table's record key, but leaves out ${name}.`, hint, span);
    const message = `UPDATE must assign this merge-on-read table's record key, but leaves out ${name}.`;
    if (!logsPartsOfRows(job, config)) throw refusal(message, hint, span);
    // Hudi's manual has such a MERGE, on a new table that Spark makes in version 9 and Headpond in version 6.
    if (config.version === 6)
      job.warn({
        message: `UPDATE leaves out the record key ${name}, which Hudi on Spark refuses on merge-on-read unless it upgrades the table from version 6.`,
        hint,
      });
  }
}

function logsPartsOfRows(job: Job, config: TableConfig): boolean {
  return (
    setting(job, config, 'partialUpdates') &&
    job.settings.get('hoodie.write.table.version') !== '6' &&
    !indexBehaviour(job, config).isGlobal &&
    ['event time', 'commit time'].includes(config.merge.label)
  );
}

/** A partition value or a part of a key may be null, and skipping files by it would then lose a match. */
async function withoutNulls({ context, rows }: Merging, parts: Part[]): Promise<Part[]> {
  const counts = parts.map(({ value }) => `count(${value.sql}) = count(*)`);
  const { complete } = await context.job.duck.row<{ complete: boolean[] }>(
    `SELECT [${counts.join(', ')}] AS complete FROM ${rows} s`,
  );
  return parts.filter((_, i) => complete[i]);
}

async function keyEqualities(merging: Merging): Promise<Equality[]> {
  const { snapshot, statement, context } = merging;
  const identifying = [...snapshot.key, ...snapshot.partitionBy];
  const equalities: Equality[] = [];
  for (const part of conjunctsOf(statement.on)) {
    const equality = await equalityIn(merging, part, withoutCasts);
    const moveIt = 'Move it to a clause: WHEN MATCHED AND ….';
    if (!equality)
      throw refusal(
        'On a Hudi table with a record key, ON takes only target.column = source.column.',
        moveIt,
        part.span,
      );
    if (!identifying.some((name) => sameName(name, equality.column.name))) {
      context.job.warn({
        message: `Hudi matches by record key, and ignores ${textOf(context.text, part)}.`,
        hint: moveIt,
      });
    } else if (withoutCasts(equality.expression).kind !== 'column') {
      throw refusal(
        `Hudi matches ${equality.column.name} only against a plain column of the source.`,
        'Compute the value in the source.',
        equality.expression.span,
      );
    } else {
      equalities.push(equality);
    }
  }
  return equalities;
}

function refusal(message: string, hint: string, span: Span): HeadpondError {
  return new HeadpondError('invalid', message, { hint, span });
}

function sourceColumn({ source }: Merging, name: string): Typed | undefined {
  const column = findField([...source.schema, ...(source.hidden ?? [])], name);
  return column && { sql: `s.${ident(column.name)}`, type: column.type };
}

function asStored(merging: Merging, value: Typed, column: Field): Typed {
  if (!sameType(value.type, column.type)) {
    merging.context.job.warn({
      message: `The source's ${column.name} is ${typeName(value.type)} and the table's is ${typeName(column.type)}, which Hudi 1.2 on Spark refuses.`,
      hint: 'CAST it in the source.',
    });
  }
  return { sql: stored(merging, value, column, { byName: true }), type: column.type };
}

/** The source's value for each ordering field: its column of that name, or what a clause assigns. */
async function orderingOf(merging: Merging, names: readonly string[]) {
  const ordering: { path: string; value: Typed }[] = [];
  for (const path of names) {
    const [root = path] = path.split('.');
    const column = requireField(merging.snapshot.schema, root);
    const value = sourceColumn(merging, root) ?? (await assignedFromSource(merging, root));
    const message = `The source has no ordering field ${path}, which Hudi 1.2 on Spark refuses.`;
    if (value) ordering.push({ path, value: fieldAt(asStored(merging, value, column), path) });
    else merging.context.job.warn({ message });
  }
  return ordering;
}

function fieldAt(column: Typed, path: string): Typed {
  return path
    .split('.')
    .slice(1)
    .reduce((value, name) => required(memberOf(value, name), `the field ${path}`), column);
}

async function assignedFromSource(
  { statement, own, source, environment }: Merging,
  name: string,
): Promise<Typed | undefined> {
  for (const { action, assignments } of statement.clauses) {
    const found =
      assignments === '*'
        ? undefined
        : assignments.find(({ column }) => sameName(column.parts.at(-1) ?? '', name));
    const value =
      found &&
      (await translateExpression(found.value, action === 'insert' ? [source] : [own, source], environment));
    if (value?.columns.every(({ relation }) => relation === source)) return value;
  }
  return undefined;
}

/**
 * On merge-on-read a delete carries the source's ordering value, and can lose. An INT of zero stands for
 * none, and always wins, as every delete does on copy-on-write.
 */
export async function deleteOrdering(merging: Merging, { span }: MergeClause): Promise<Assigned[]> {
  const { kind, key, ordering: names } = merging.snapshot;
  const ordering = kind === 'hudi-mor' && key.length > 0 ? await orderingOf(merging, names) : [];
  return ordering.map(({ path, value: { sql, type } }) => {
    const canBeNone = type.kind === 'integer' && ordering.length === 1;
    return { path: path.split('.'), value: { sql: canBeNone ? `nullif(${sql}, 0)` : sql, type }, span };
  });
}
