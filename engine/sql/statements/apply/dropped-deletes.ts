import { HeadpondError, type Span } from '../../../core/errors.ts';
import { findField, sameName } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import type { Context, Rows } from '../../../workspace/context.ts';
import type { Feeding } from '../../feed.ts';
import { quoteName } from '../../syntax/names.ts';
import { textOf } from '../../syntax/place.ts';
import type { ApplyChanges, Expression, Select } from '../../syntax/tree.ts';
import { conjunctsOf, partsOf } from '../../syntax/walk.ts';
import {
  dataColumns,
  duckDialect,
  isAllBlank,
  lacksValueFor,
  looksLikeFeed,
  MARKS,
  namesIn,
} from './bare-deletes.ts';

// A query means what it says, so one that would drop a bare delete, or hide that an event is one, stops the rule.

/** What a row must pass in a WHERE, a HAVING, a QUALIFY, an inner join or a generator such as `explode`. */
interface Filter {
  /** Undefined for a generator, or a join with no ON. */
  readonly condition?: Expression;
  readonly names: readonly string[];
  readonly span: Span;
  readonly view?: string;
  readonly generator?: string;
}

/** Something that the rule reads, and that may have deletes. */
export interface Events extends Omit<Rows, 'sql'> {
  readonly isFeed: boolean;
  /** True for the query's result, which only the rule's own WHERE filters. */
  readonly isResult?: boolean;
}

/** The same SQL for DuckDB or for Spark. A condition that it cannot run on these columns alone is undefined. */
interface Dialect {
  condition(condition: Expression, schema: Schema): Promise<string | undefined>;
  generated(sql: string, schema: Schema): string | Promise<string>;
}

const UNWRAPPED_DELETE = "_op = 'd'";

/** `rows` are the query's result, before the rule's own WHERE. */
export async function requireDeletesKept(
  outer: Context,
  statement: ApplyChanges,
  feeding: Feeding,
  rows: Rows,
): Promise<void> {
  if (statement.from.snapshot) return;
  const context = { ...outer, feeding: undefined };
  const { feeds, others } = feeding;
  const read: (Events & { read(): Promise<string> | string })[] = [
    ...feeds.map((feed) => ({ ...feed.rows, isFeed: true, read: () => feed.rows.sql })),
    ...others.map((source) => {
      const schema = [...source.schema, ...(source.hidden ?? [])];
      const hidden = source.hidden?.map(({ name }) => name);
      return { schema, hidden, isFeed: looksLikeFeed(schema), read: () => source.read([]) };
    }),
  ];
  // A check's search runs the rule on stand-ins, and has to see the rows that it leaves.
  if (!context.standIns) {
    const isFeed = feeds.length > 0 || looksLikeFeed(rows.schema);
    read.push({ ...rows, isFeed, isResult: true, read: () => rows.sql });
  }
  const dialect: Dialect = {
    condition: (condition, schema) => translated(context, condition, schema),
    generated: (sql, schema) => duckDialect(context, [{ schema }]).generated(sql),
  };
  for (const events of read) {
    for (const { filter, isDropped } of await droppedDeletes(statement, feeding, events, dialect)) {
      const dropped = `SELECT 1 FROM (${await events.read()}) WHERE ${isDropped} LIMIT 1`;
      if ((await context.job.duck.rows(dropped)).length === 0) continue;
      const kept = statement.deleteWhen && textOf(context.text, statement.deleteWhen.condition);
      throw droppedDelete(filter, kept ?? UNWRAPPED_DELETE, events.isFeed);
    }
  }
}

/** For each filter that may drop a bare delete, SQL for whether it drops one of these events. */
export async function droppedDeletes(
  { from, where, deleteWhen, sequenceBy }: ApplyChanges,
  { views, key, joins }: Feeding,
  events: Events,
  dialect: Dialect,
): Promise<{ filter: Filter; isDropped: string }[]> {
  const { schema, isFeed, isResult } = events;
  const inViews = views.flatMap(({ name, query }) =>
    filtersIn(query, joins).map((filter) => ({ ...filter, span: from.span, view: name })),
  );
  // The rule's own WHERE lets a feed's bare deletes through. Other events are not known to have any.
  const own = isFeed ? [] : filtersOf(where?.condition);
  const filters = isResult ? own : [...filtersIn(from.source, joins), ...inViews];
  if (filters.length === 0) return [];
  const isUnwrapped = isFeed && findField(schema, '_op') !== undefined;
  const isDelete = isUnwrapped
    ? await dialect.generated(UNWRAPPED_DELETE, schema)
    : deleteWhen && (await dialect.condition(deleteWhen.condition, schema));
  if (!isDelete) return [];

  const items = partsOf([from.source, views.map(({ query }) => query)], 'select').flatMap(
    (select) => select.items,
  );
  const marks = madeOf(namesIn(deleteWhen), items);
  const notData = isUnwrapped ? key : madeOf([...key, ...marks, ...namesIn(sequenceBy)], items);
  const data = dataColumns(events, notData);
  // A query that leaves out a delete on purpose, by the columns that mark it, does not lose it.
  const marking = schema.filter(({ name }) => [...MARKS, ...marks].some((mark) => sameName(mark, name)));
  const isWanted = [`(${isDelete})`];
  for (const { condition, names } of filters) {
    const passes = condition && names.length > 0 && (await dialect.condition(condition, marking));
    if (passes) isWanted.push(`(${passes})`);
  }

  const tests = [];
  for (const filter of filters) {
    const names = isResult ? filter.names : madeOf(filter.names, items);
    if (!isUnwrapped && names.some((name) => marks.some((mark) => sameName(mark, name)))) continue;
    const lacks = lacksValueFor(names, data);
    if (!lacks) continue;
    // Outside a feed, a null in one column is only a null. So is an array that never gave a row.
    const isNull = data.map(({ name }) => `${quoteName(name)} IS NULL`).join(' AND ');
    const isBare = await dialect.generated(
      isFeed ? (filter.generator ? isAllBlank(data) : lacks) : isNull,
      schema,
    );
    // A filter that cannot be run on the events alone, such as a join's, is taken to drop what it cannot judge.
    const passes = (filter.condition && (await dialect.condition(filter.condition, schema))) ?? false;
    const isDropped = `CASE WHEN ${isWanted.join(' AND ')} AND (${isBare}) THEN (${passes}) IS NOT true END`;
    tests.push({ filter, isDropped });
  }
  return tests;
}

function filtersOf(where: Expression | undefined): Filter[] {
  const conditions = conjunctsOf(where);
  return conditions.map((condition) => ({ condition, names: namesIn(condition), span: condition.span }));
}

function filtersIn(query: unknown, joins: Feeding['joins']): Filter[] {
  const nodes = partsOf(query);
  const outer = nodes.flatMap((node) => (node.kind === 'lateral-view' && node.outer ? [node.generator] : []));
  const others = nodes.flatMap((node): Filter[] => {
    const { span } = node;
    if (node.kind === 'call' && /^(explode|posexplode|inline)$/.test(node.name) && !outer.includes(node))
      return [{ names: namesIn(node), span, generator: node.name }];
    if (node.kind !== 'join' || !['inner', 'cross', 'semi'].includes(node.type)) return [];
    return node.on ? filtersOf(node.on) : [{ names: joins.get(node) ?? [], span }];
  });
  const clauses = partsOf(query, 'select').flatMap(({ where, having, qualify }) => [where, having, qualify]);
  return [...clauses.flatMap(filtersOf), ...others];
}

/** These names, and those of the columns that the query makes them from. */
function madeOf(names: readonly string[], items: Select['items']): string[] {
  const isUsed = ({ alias }: Select['items'][number]) =>
    names.some((name) => sameName(name, alias?.name ?? ''));
  const used = items.filter(isUsed);
  if (used.length === 0) return [...names];
  const rest = items.filter((item) => !isUsed(item));
  return madeOf([...names, ...namesIn(used.map(({ expression }) => expression))], rest);
}

/** The condition over these columns, under the alias that it gives them. Undefined if it needs others. */
export async function translated(context: Context, condition: Expression, schema: Schema) {
  const qualified = partsOf(condition, 'column').find(
    ({ parts }) => parts.length > 1 && !findField(schema, `${parts[0]}`),
  );
  try {
    return await duckDialect(context, [{ schema, qualifier: qualified?.parts.slice(0, 1) }]).condition(
      condition,
    );
  } catch (error) {
    if (error instanceof HeadpondError) return undefined;
    throw error;
  }
}

function droppedDelete({ view, span, generator }: Filter, isDelete: string, isFeed: boolean): HeadpondError {
  const which = view ? `${generator ?? 'a condition'} in the view ${view}` : (generator ?? 'this condition');
  const ways = generator
    ? `Store the array, and use ${generator} in a view of the target.`
    : `${isFeed ? "Move the condition to the rule's own WHERE, add" : 'Add'} OR ${isDelete} to it, or use a LEFT JOIN.`;
  return new HeadpondError(
    'bad-data',
    `A delete carries only its key, so ${which} cannot tell whether its row is in the table.`,
    { hint: `Nothing was written. ${ways}`, span },
  );
}
