import { HeadpondError } from '../../../core/errors.ts';
import { findField } from '../../../core/schema.ts';
import type { DataType } from '../../../core/types.ts';
import { columnList, ident } from '../../../duck/quote.ts';
import type { Relation } from '../../../duck/relation.ts';
import { debeziumPlaceholders } from '../../../merge/placeholder.ts';
import { shownKey } from '../../../merge/reasons.ts';
import type { Rule } from '../../../merge/rule.ts';
import type { Job } from '../../../table/job.ts';
import type { Context } from '../../../workspace/context.ts';
import type { Feeding } from '../../feed.ts';
import { textOf } from '../../syntax/place.ts';
import type { ApplyChanges, Expression, Select } from '../../syntax/tree.ts';
import { partsOf } from '../../syntax/walk.ts';
import { selectsIn } from './feeding.ts';

// Stops where a rule could not tell that an update left a TOAST value unchanged, and would overwrite it.

/** A query that computes from the placeholder gives a value that no longer looks like one. */
export async function requirePlaceholdersKept(
  { job, text }: Context,
  statement: ApplyChanges,
  { feeds, views }: Feeding,
): Promise<void> {
  const inViews = views.flatMap((view) => computedBy(view.text, partsOf(view.query, 'select')));
  const computed = [...computedIn(text, statement), ...inViews];
  for (const { rows } of feeds) {
    for (const expression of computed) {
      const read = partsOf(expression, 'column').flatMap(
        ({ parts }) => findField(rows.schema, parts.at(-1) ?? '') ?? [],
      );
      for (const [name, isPlaceholder] of Object.entries(debeziumPlaceholders(read) ?? {})) {
        if ((await job.duck.rows(`SELECT 1 FROM (${rows.sql}) WHERE ${isPlaceholder} LIMIT 1`)).length === 0)
          continue;
        throw new HeadpondError(
          'bad-data',
          `An update left the TOAST column ${name} unchanged, and the query would compute from its placeholder.`,
          {
            hint: `Store ${name} as it comes and compute in a view of the target, or pass the placeholder on: CASE WHEN ${name} = '__debezium_unavailable_value' THEN ${name} ELSE … END.`,
            span: inViews.includes(expression) ? statement.from.span : expression.span,
          },
        );
      }
    }
  }
}

/** The expressions of a rule's query that would not pass a placeholder on. */
export function computedIn(text: string, statement: ApplyChanges): Expression[] {
  return computedBy(text, selectsIn(statement));
}

function computedBy(text: string, selects: readonly Select[]): Expression[] {
  return selects
    .flatMap(({ items }) => items.map(({ expression }) => expression))
    .filter(
      (expression) =>
        !passesOn(expression) && !textOf(text, expression).includes('__debezium_unavailable_value'),
    );
}

function passesOn(expression: Expression): boolean {
  return (
    expression.kind === 'column' ||
    (expression.kind === 'cast' && expression.type.kind === 'string' && passesOn(expression.operand))
  );
}

/** PostgreSQL moves a value out of its row at about 2 kB, which is this many elements of eight bytes. */
const LONG_ARRAY = 250;

export function hasNoPlaceholder(type: DataType): boolean {
  const kinds = ['short', 'float', 'double', 'decimal', 'boolean', 'timestamp', 'timestamp_ntz'];
  return type.kind === 'array' && kinds.includes(type.element.kind);
}

/** For these arrays Debezium 3.3 sends null in place of an unchanged value, just as it does for a real null. */
export async function requireNullsMeant(
  job: Job,
  rule: Rule,
  events: Relation,
  feeding: Feeding,
): Promise<void> {
  const arrays = rule.columns.filter(({ type }) => hasNoPlaceholder(type));
  const mayOmit = feeding.feeds.some(({ omitsToast }) => omitsToast);
  if (!mayOmit || rule.ignoreNullUpdates || arrays.length === 0 || !findField(events.schema, '_op')) return;
  const key = rule.key.flatMap((name) => findField(events.schema, name) ?? []);
  const keys = columnList(key);
  const target = await feeding.target();
  for (const { name } of arrays) {
    const column = ident(name);
    const nulled = await job.duck.table(
      `SELECT ${keys} FROM (${events.sql}) WHERE _op = 'u' AND ${column} IS NULL`,
    );
    if (nulled.count === 0) continue;
    const stored =
      target && findField(target.schema, name)?.type.kind === 'array' ? [(await target.scan(job)).sql] : [];
    const long = [events.sql, ...stored].map(
      (rows) => `SELECT ${keys} FROM (${rows}) WHERE len(${column}) >= ${LONG_ARRAY}`,
    );
    const [doubt] = await job.duck.rows<{ _hp_key: string }>(`
      SELECT ${shownKey(
        key.map((part) => ident(part.name)),
        key,
      )} AS _hp_key
      FROM ${nulled.name} SEMI JOIN (${long.join(' UNION ALL ')}) USING (${keys}) LIMIT 1`);
    if (!doubt) continue;
    throw new HeadpondError(
      'bad-data',
      `An update of ${doubt._hp_key} has null for the long array ${name}, which Debezium also sends for an array of this type that did not change.`,
      {
        hint: `Set REPLICA IDENTITY FULL on the source table. For the events so far, IGNORE NULL UPDATES keeps the array, and COLUMNS * EXCEPT (${name}) leaves it alone.`,
      },
    );
  }
}
