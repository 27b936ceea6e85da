import { textMetadata } from '../../../core/fields.ts';
import { findField, visibleColumns } from '../../../core/schema.ts';
import { GENERATED } from '../../../sql/metadata.ts';
import { quoteName } from '../../../sql/syntax/names.ts';
import { parseExpression } from '../../../sql/syntax/parse.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import { conjunctsOf, partsOf } from '../../../sql/syntax/walk.ts';
import { requireRule, sequenceClause, withClauses } from '../../rules/edit.ts';
import { isTargets, readsTarget } from './lineage.ts';
import { directLeaves, type OrderPart } from './meaning.ts';
import { isPlumbing } from './mend-merge.ts';
import { batchText, isWatermark } from './mend-source.ts';
import type { Goal } from './mends.ts';
import type { Plan } from './plan.ts';
import { lookups, type Subject } from './subject.ts';

/** The job as an APPLY CHANGES. Undefined where a rule could not do all that the job does. */
export function equalRule(
  subject: Subject,
  plan: Plan,
  { order, deleteWhen, filters }: Goal,
): string | undefined {
  const { text, body, judged, rows, tables } = subject;
  const { lineage, key } = plan.meaning;
  const conditions = filtersOf(subject, plan);
  if (order.length === 0 || order.some(({ descending }) => descending) || !conditions) return undefined;
  const merges = partsOf(body, 'merge');
  const isSnapshot = merges.some(({ clauses }) =>
    clauses.some(({ when }) => when === 'not-matched-by-source'),
  );
  if (lookups(subject).length > 0 || tables.length > 1 || isSnapshot) return undefined;
  const keepsOnNull = merges.some((merge) =>
    partsOf(merge.clauses, 'call').some(
      ({ name, args }) => /^(coalesce|nvl|ifnull)$/.test(name) && args.some((arg) => isTargets(merge, arg)),
    ),
  );

  const stored = judged.definition.schema.filter(
    (column) => !textMetadata(column, GENERATED) && column.name !== '_sequence',
  );
  const columns = stored.map(({ name }) => {
    const [assigned] = lineage.storedIn(name);
    return {
      name: quoteName(name),
      value: assigned ? lineage.overBatch(assigned) : lineage.nameOverBatch({ parts: [name] }),
    };
  });
  if (columns.some(({ value }) => value === undefined)) return undefined;
  const sequence = order.map(sequencePart);
  const where = [...conditions, ...filters];
  const computed = columns.filter(({ name, value }) => value !== name);
  const needed = [...sequence, deleteWhen, ...where].flatMap((sql) =>
    directLeaves(lineage, sql && parseExpression(sql)),
  );
  const passed = [...new Set(needed.map(({ path }) => path[0] ?? ''))].filter(
    (name) => !findField(stored, name),
  );
  const items = [
    ...columns.map(({ name, value }) => (value === name ? name : `${value} AS ${name}`)),
    ...passed.map(quoteName),
  ];
  const from = `FROM ${computed.length > 0 ? `(SELECT ${items.join(', ')} FROM ${batchText(subject)})` : batchText(subject)}`;
  const visible = computed.length > 0 ? items : visibleColumns(rows);
  const clauses = {
    from,
    keys: `KEYS (${key.map(({ column }) => quoteName(column)).join(', ')})`,
    where: where.length > 0 ? `WHERE ${where.join(' AND ')}` : null,
    ...(keepsOnNull && { ignoreNullUpdates: 'IGNORE NULL UPDATES' }),
    deleteWhen: deleteWhen ? `APPLY AS DELETE WHEN ${deleteWhen}` : null,
    sequenceBy: sequenceClause(sequence),
    columns:
      visible.length === columns.length ? null : `COLUMNS ${columns.map(({ name }) => name).join(', ')}`,
  };
  if (body.kind === 'apply-changes') return withClauses(requireRule(textOf(text, body)), clauses);
  return [`APPLY CHANGES INTO ${textOf(text, judged.name)}`, ...Object.values(clauses)]
    .filter(Boolean)
    .join('\n');
}

/** A rule refuses a null in its sequence, and a value that only breaks ties may be one. */
function sequencePart({ text, breaksTies }: OrderPart): string {
  return breaksTies ? `coalesce(CAST(${text} AS STRING), '')` : text;
}

/** The job's conditions that leave events out for reasons of its own. Undefined if one of them needs more than the event. */
function filtersOf({ body }: Subject, plan: Plan): string[] | undefined {
  const { meaning } = plan;
  const conditions = partsOf(body).flatMap((part) => {
    if (part.kind === 'select') return conjunctsOf(part.where).map((one) => ({ one, isFilter: true }));
    if (part.kind === 'apply-changes')
      return part.where ? [{ one: part.where.condition, isFilter: true }] : [];
    if (part.kind !== 'merge') return [];
    return part.clauses
      .flatMap(({ condition }) => conjunctsOf(condition))
      .filter((one) => !readsTarget(part, one))
      .map((one) => ({ one, isFilter: false }));
  });
  const found: string[] = [];
  for (const { one, isFilter } of conditions) {
    const own = meaning.lineage.overBatch(one);
    // A block may filter by the operation only to split its batch between two statements.
    const isKept = !isPlumbing(meaning, one) || (isFilter && body.kind !== 'block' && own !== undefined);
    if (!isKept || isWatermark(plan, one)) continue;
    if (own === undefined) return undefined;
    found.push(one.kind === 'logical' ? `(${own})` : own);
  }
  return [...new Set(found)];
}
