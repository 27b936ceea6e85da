import { HeadpondError, type Span, unsupported } from '../../../core/errors.ts';
import { findField, requireField, sameName } from '../../../core/schema.ts';
import { type Field, sameType, typeName } from '../../../core/types.ts';
import { ident } from '../../../duck/quote.ts';
import { mergeModeOf } from '../../../formats/hudi/config/merge-mode.ts';
import { textOf } from '../../syntax/place.ts';
import type { Expression, MergeClause } from '../../syntax/tree.ts';
import { translateExpression, type Typed } from '../../translate/index.ts';
import { stored } from '../write/target.ts';
import {
  ARRIVAL,
  conjuncts,
  type Equality,
  equalityIn,
  keysOf,
  type Matching,
  type Merging,
} from './matching.ts';

// Hudi does not join. It upserts the source by record key, and runs the clauses as each record merges.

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
  const { snapshot, statement } = merging;
  const nested = snapshot.key.find((name) => !findField(snapshot.schema, name));
  if (nested)
    throw unsupported(`MERGE into a Hudi table with the nested record key ${nested}`, {
      hint: 'Use INSERT, UPDATE or DELETE.',
    });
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
  const partition = (isGlobal(merging) ? [] : snapshot.partitionBy).map((name) => {
    const column = requireField(snapshot.schema, name);
    const value = inCondition(column) ?? sourceColumn(merging, name);
    if (value) return { column, value: asStored(merging, value, column) };
    throw refusal(
      `Hudi looks for a key in one partition, and the source has no ${name}.`,
      `Select ${name} in the source, or match it in ON.`,
      statement.source.span,
    );
  });

  const isCommitTime = snapshot.properties['hoodie.record.merge.mode'] === 'COMMIT_TIME_ORDERING';
  const newestFirst = (isCommitTime ? [] : await orderingOf(merging, snapshot.ordering)).map(
    ({ value }) => `${value.sql} DESC NULLS LAST`,
  );
  const identity = [...key, ...partition];
  const rank = `row_number() OVER (PARTITION BY ${identity.map(({ value }) => value.sql).join(', ')} ORDER BY ${[...newestFirst, `${ARRIVAL} DESC`].join(', ')})`;
  return {
    rows: `(SELECT * FROM ${merging.rows} s QUALIFY ${rank} = 1)`,
    on: identity
      .map(({ column, value }) => `t.${ident(column.name)} IS NOT DISTINCT FROM ${value.sql}`)
      .join(' AND '),
    scan: { keys: keysOf(merging.rows, await withoutNulls(merging, identity)) },
  };
}

/** A partition value or a part of a key may be null, and skipping files by it would then lose a match. */
async function withoutNulls<Part extends { value: Typed }>(
  { context, rows }: Merging,
  parts: Part[],
): Promise<Part[]> {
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
  for (const part of conjuncts(statement.on)) {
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

function isGlobal({ context, snapshot }: Merging): boolean {
  return /^(GLOBAL_|RECORD_INDEX)/i.test(
    context.job.settings.get('hoodie.index.type') ?? snapshot.properties['hoodie.index.type'] ?? '',
  );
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
  return { sql: stored(merging, value, column), type: column.type };
}

/** The source's value for each ordering field: its column of that name, or what a clause assigns. */
async function orderingOf(merging: Merging, names: readonly string[]) {
  const { snapshot, statement, own, source, environment, context } = merging;
  const assignments = statement.clauses.flatMap((clause) =>
    clause.assignments === '*' ? [] : clause.assignments,
  );
  const ordering = [];
  for (const column of names.flatMap((name) => findField(snapshot.schema, name) ?? [])) {
    let value = sourceColumn(merging, column.name);
    for (const assigned of assignments.filter(({ column: { parts } }) =>
      sameName(parts.at(-1) ?? '', column.name),
    )) {
      const scope = statement.clauses.some(
        ({ action, assignments: list }) => action === 'insert' && list !== '*' && list.includes(assigned),
      )
        ? [source]
        : [own, source];
      const translated = await translateExpression(assigned.value, scope, environment);
      if (translated.columns.every(({ relation }) => relation === source)) value ??= translated;
    }
    if (value) ordering.push({ column, value: asStored(merging, value, column) });
    else
      context.job.warn({
        message: `The source has no ordering field ${column.name}, which Hudi 1.2 on Spark refuses.`,
      });
  }
  return ordering;
}

/** SQL that is true when a merge-on-read table would ignore a delete as too old. Zero always deletes. */
export async function lateDelete(merging: Merging): Promise<string | undefined> {
  const { kind, key, properties, ordering: fields } = merging.snapshot;
  if (kind !== 'hudi-mor' || key.length === 0) return undefined;
  const ordering = await orderingOf(merging, mergeModeOf(properties, fields).ordering);
  const [first, second] = ordering;
  if (!first) return undefined;
  const isOlder = `row(${ordering.map(({ value }) => value.sql).join(', ')}) < row(${ordering.map(({ column }) => `t.${ident(column.name)}`).join(', ')})`;
  const isZero = !second && first.column.type.kind === 'integer' ? `${first.value.sql} = 0` : 'false';
  return `coalesce(t.${ident(first.column.name)} IS NOT NULL AND ${isOlder} AND NOT ${isZero}, false)`;
}

function refusal(message: string, hint: string, span: Span): HeadpondError {
  return new HeadpondError('invalid', message, { hint, span });
}
