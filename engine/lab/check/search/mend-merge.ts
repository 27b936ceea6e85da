import { textMetadata } from '../../../core/fields.ts';
import { findField, sameName } from '../../../core/schema.ts';
import { BOOLEAN, type Field, field, type Schema } from '../../../core/types.ts';
import { GENERATED } from '../../../sql/metadata.ts';
import { type Edit, edited, replacing } from '../../../sql/syntax/edits.ts';
import { quoteName } from '../../../sql/syntax/names.ts';
import { parseExpression } from '../../../sql/syntax/parse.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import type { Expression, Merge, MergeClause } from '../../../sql/syntax/tree.ts';
import { conjunctsOf, lastName, partsOf } from '../../../sql/syntax/walk.ts';
import { tuple } from '../words.ts';
import { readsTarget } from './lineage.ts';
import { directLeaves, equalityOf, type Meaning, type OrderPart } from './meaning.ts';
import type { Goal } from './mends.ts';
import type { Plan } from './plan.ts';
import type { Subject } from './subject.ts';
import { isUnpadded } from './values.ts';

export interface MergeChanges {
  /** Only a newer event changes a stored row. */
  readonly guards: boolean;
  /** A delete marks the row, which then stops older events. */
  readonly keepsDeletes: boolean;
  /** ON has the key and nothing else. */
  readonly matchesByKey: boolean;
}

export interface MendedMerge {
  readonly edits: readonly Edit[];
  readonly labels: readonly string[];
  /** What the table must have. */
  readonly columns: Schema;
}

type Values = readonly (readonly [column: string, value: string])[];

const MARKER = 'is_deleted';

/** Whether a condition asks only what kind of event this is, or when it happened. A guard or a rule replaces those. */
export function isPlumbing(meaning: Meaning, condition: Expression): boolean {
  const { lineage, operation, deleteWhen, sortedBy, key } = meaning;
  const own = [
    operation,
    ...directLeaves(lineage, deleteWhen),
    ...sortedBy,
    ...key.flatMap(({ leaves }) => leaves),
  ];
  return lineage.reads(condition).every((leaf) => own.includes(leaf));
}

/** Undefined where the MERGE is too unusual to rewrite. */
export function mendedMerge(
  subject: Subject,
  plan: Plan,
  goal: Goal,
  merge: Merge,
  steps: MergeChanges,
  ownMarker: Field | undefined,
): MendedMerge | undefined {
  const { text, judged } = subject;
  const { meaning } = plan;
  const { source, clauses } = merge;
  const s =
    ('alias' in source && source.alias?.name.name) || (source.kind === 'table' && lastName(source.name));
  const [first, last] = [clauses[0], clauses.at(-1)];
  if (!s || !first || !last || clauses.some(({ when }) => when === 'not-matched-by-source')) return undefined;
  const t = quoteName(merge.alias?.name ?? lastName(merge.table));
  const ofSource = (sql: string) => {
    const columns = partsOf(parseExpression(sql), 'column');
    return edited(
      sql,
      columns.map((column) => replacing(column, `${quoteName(s)}.${textOf(sql, column)}`)),
    );
  };
  const bracketed = (condition: Expression) => {
    const own = textOf(text, condition);
    return condition.kind === 'logical' && condition.operator === 'or' && !own.startsWith('(')
      ? `(${own})`
      : own;
  };

  const edits: Edit[] = [];
  const labels: string[] = [];
  const isKey = (name: string) => meaning.key.some(({ column }) => sameName(column, name));
  const matches = conjunctsOf(merge.on);
  const byKey = matches.filter((condition) => isKey(equalityOf(merge, condition)?.column ?? ''));
  if (steps.matchesByKey && byKey.length > 0 && byKey.length < matches.length) {
    edits.push(replacing(merge.on, byKey.map(bracketed).join(' AND ')));
    labels.push('match by the key alone');
  }
  if (!steps.guards && !steps.keepsDeletes) return { edits, labels, columns: [] };
  if (goal.order.length === 0) return undefined;

  const order = goal.order.map((part, i) => storedPart(subject, plan, part, i, ofSource));
  const sides = order.map(({ column, value, cast, descending }) => {
    const pair = [cast(value), cast(`${t}.${quoteName(column.name)}`)];
    return descending ? pair.reverse() : pair;
  });
  const added = order.filter(({ column }) => !findField(judged.definition.schema, column.name));
  const newer = `${tuple(sides.map(([own = '']) => own))} > ${tuple(sides.map(([, stored = '']) => stored))}`;
  // The rows that are already stored have nothing in a new column.
  const guard =
    added[0] && order.length === 1 ? `(${t}.${quoteName(added[0].column.name)} IS NULL OR ${newer})` : newer;
  const marker = ownMarker ?? findField(judged.definition.schema, MARKER) ?? field(MARKER, BOOLEAN);
  const extra: Values = [
    ...order.map(({ column, value }) => [column.name, value] as const),
    ...(steps.keepsDeletes && goal.deleteWhen
      ? [[marker.name, `coalesce(${ofSource(goal.deleteWhen)}, false)`] as const]
      : []),
  ];
  const needsList = added.length > 0 || steps.keepsDeletes;
  const valuesOf = ({ assignments }: MergeClause): Values => {
    const own: Values =
      assignments === '*'
        ? judged.definition.schema
            .filter((column) => !textMetadata(column, GENERATED))
            .map(({ name }) => [name, `${quoteName(s)}.${quoteName(name)}`])
        : assignments.map(({ column, value }) => [lastName(column), textOf(text, value)]);
    const isMarker = (name: string) => steps.keepsDeletes && sameName(name, marker.name);
    const kept = own.filter(([name]) => !isMarker(name));
    return [...kept, ...extra.filter(([name]) => !kept.some(([other]) => sameName(other, name)))];
  };
  const action = (clause: MergeClause, as = clause.action) => {
    if (as === 'delete') return 'DELETE';
    if (clause.assignments === '*' && !needsList) return as === 'update' ? 'UPDATE SET *' : 'INSERT *';
    const values = valuesOf(clause);
    if (as === 'insert')
      return `INSERT (${values.map(([name]) => quoteName(name)).join(', ')}) VALUES (${values.map(([, value]) => value).join(', ')})`;
    // Hudi on Spark refuses an UPDATE that leaves out the record key.
    const keepsKey =
      judged.format.hasRecordKeys || (clause.action === 'update' && clause.assignments !== '*');
    const changed = keepsKey ? values : values.filter(([name]) => !isKey(name));
    return `UPDATE SET ${changed.map(([name, value]) => `${quoteName(name)} = ${value}`).join(', ')}`;
  };
  const written = (when: MergeClause['when'], conditions: readonly string[], then: string) =>
    `WHEN ${[when === 'matched' ? 'MATCHED' : 'NOT MATCHED', ...conditions].join(' AND ')} THEN ${then}`;
  const conditionsOf = ({ condition }: MergeClause, keeps: (part: Expression) => boolean) =>
    conjunctsOf(condition)
      .filter((part) => !readsTarget(merge, part) && keeps(part))
      .map(bracketed);

  const inserts = clauses.filter((clause) => clause.action === 'insert');
  const updates = clauses.filter((clause) => clause.action === 'update');
  const insert = inserts[0];
  let rewritten: string[];
  if (steps.keepsDeletes || updates.length === 0) {
    if (!insert || inserts.length > 1) return undefined;
    const own = (clause: MergeClause) => conditionsOf(clause, (part) => !isPlumbing(meaning, part));
    // Of several UPDATE clauses, all but the fullest must be there only to mark a delete.
    const [update = insert, ...others] = updates.toSorted((a, b) => valuesOf(b).length - valuesOf(a).length);
    if (others.some((clause) => own(clause).length > 0)) return undefined;
    rewritten = [
      written('matched', [guard, ...own(update)], action(update, 'update')),
      written('not-matched', own(insert), action(insert)),
    ];
  } else {
    // A delete that finds no row must leave a marked one too.
    const keeps = (clause: MergeClause) => (part: Expression) =>
      clause.action !== 'insert' || !isPlumbing(meaning, part) || (plan.hasDeletes && !ownMarker);
    rewritten = clauses.map((clause) =>
      written(
        clause.when,
        [...conditionsOf(clause, keeps(clause)), ...(clause.when === 'matched' ? [guard] : [])],
        action(clause),
      ),
    );
  }
  const gap = /\s*$/.exec(text.slice(0, first.span.start))?.[0] || ' ';
  edits.push({ start: first.span.start, end: last.span.end, text: rewritten.join(gap) });
  const hadGuard = clauses.some(
    ({ condition }) => condition && textOf(text, condition).replaceAll('>=', '>').includes(newer),
  );
  labels.push(
    ...(hadGuard && steps.keepsDeletes ? [] : ['change a row only for a newer event']),
    ...(steps.keepsDeletes ? ['mark deleted rows'] : []),
  );
  const columns = [...added.map(({ column }) => column), ...(steps.keepsDeletes ? [marker] : [])];
  return { edits, labels, columns };
}

/** Where the table keeps a part of the order, or would, and what the MERGE's source calls it. */
function storedPart(
  { judged, text }: Subject,
  plan: Plan,
  part: OrderPart,
  place: number,
  ofSource: (sql: string) => string,
) {
  const { lineage } = plan.meaning;
  const [leaf] = part.leaves;
  const isPlain = leaf?.text === part.text;
  const holds = ({ name }: Field) => {
    const origins = lineage.originsOfStored(name);
    return isPlain && origins.length === 1 && origins[0] === leaf;
  };
  const stored = judged.definition.schema
    .filter(holds)
    .toSorted(
      (a, b) => Number(sameName(b.name, leaf?.name ?? '')) - Number(sameName(a.name, leaf?.name ?? '')),
    )[0];
  const assigned = stored && lineage.storedIn(stored.name)[0];
  const value = assigned ? textOf(text, assigned) : ofSource(stored ? quoteName(stored.name) : part.text);
  const column =
    stored ?? (isPlain ? field(leaf.name, leaf.type) : field(`sequence_${place + 1}`, { kind: 'long' }));
  const isNumberText =
    leaf &&
    column.type.kind === 'string' &&
    isUnpadded(plan.sample[leaf.index] ?? '', leaf.type) &&
    !part.breaksTies;
  return {
    column,
    value,
    descending: part.descending,
    cast: (sql: string) => (isNumberText ? `CAST(${sql} AS BIGINT)` : sql),
  };
}
