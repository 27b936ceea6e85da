import { findField, sameName } from '../../../core/schema.ts';
import { ident } from '../../../duck/quote.ts';
import type { Relation } from '../../../duck/relation.ts';
import type { Rule } from '../../../merge/rule.ts';
import type { KeyChanges } from '../../../table/apply/key-changes.ts';
import type { Snapshot } from '../../../table/format.ts';
import { type FeedState, readSidecar } from '../../../table/sidecar.ts';
import type { Context } from '../../../workspace/context.ts';
import { type Feeding, tablePartsIn } from '../../feed.ts';
import type { ApplyChanges, Expression, Select } from '../../syntax/tree.ts';
import { partsOf } from '../../syntax/walk.ts';
import { requireOneTable, tablesReaching } from './source-tables.ts';
import { findTarget } from './target.ts';

/** The target is opened only if the rule turns out to read a change feed. */
export function feedingOf(context: Context, statement: ApplyChanges): Feeding {
  let target: Promise<Snapshot | undefined> | undefined;
  const open = async () => {
    const table = await findTarget(context, statement);
    return table?.format.open(context.job, table.location);
  };
  const views: Feeding['views'] = [];
  return {
    // A view reports itself before it reads its feed, and may rename the key too.
    get key() {
      return keyInSource(statement, views);
    },
    sequence: sequenceInSource(statement),
    target: () => (target ??= open()),
    feeds: [],
    others: [],
    views,
    joins: new Map(),
  };
}

/** The key's columns by the names that they have before the rule's query renames them. */
export function keyInSource(statement: ApplyChanges, views: Feeding['views'] = []): string[] {
  return inSource(
    statement,
    statement.keys.columns.map(({ name }) => name),
    views,
  );
}

/** The source's column that leads the sequence, unless an expression does. */
export function sequenceInSource(statement: ApplyChanges): string | undefined {
  const [first] = statement.sequenceBy?.expressions ?? [];
  const [only, other] = first?.kind === 'column' ? inSource(statement, first.parts.slice(-1)) : [];
  return other ? undefined : only;
}

/** The source's columns that these columns of the rule's query are made of. */
export function inSource(
  statement: ApplyChanges,
  names: readonly string[],
  views: Feeding['views'] = [],
): string[] {
  const items = partsOf([statement.from.source, views.map(({ query }) => query)], 'select').flatMap(
    (select) => select.items,
  );
  return [...new Set(names.flatMap((name) => traced(name, items)))];
}

function traced(name: string, items: Select['items']): string[] {
  const own = items.filter((item) => defines(item, [name]));
  const rest = items.filter((item) => !own.includes(item));
  const columns = partsOf(
    own.map(({ expression }) => expression),
    'column',
  ).flatMap(({ parts }) => parts.slice(-1));
  return columns.length > 0 ? columns.flatMap((column) => traced(column, rest)) : [name];
}

/** What the target should remember about the feeds that were read. Stops at the events of a second table. */
export async function feedStateAfter(
  { job }: Context,
  statement: ApplyChanges,
  feeding: Feeding,
  events: Relation,
): Promise<FeedState | undefined> {
  const { feeds } = feeding;
  if (feeds.length === 0) return undefined;
  const target = await feeding.target();
  const saved = target && (await readSidecar(job, target)).feed;
  const mentioned = tablePartsIn(tellingApart(statement));
  let tables = saved?.tables ?? [];
  for (const feed of feeds) {
    const parts = [...mentioned, ...feed.filteredBy];
    // A statement that reads two feeds asks for two tables.
    if (feeds.length > 1) requireOneTable([], feed.tables, parts);
    else tables = requireOneTable(tables, await tablesReaching(job, feed, events), parts);
  }
  return { tables, logs: Object.fromEntries(feeds.flatMap(({ logs }) => Object.entries(logs))) };
}

/** The expressions that may keep tables apart: every WHERE, and whatever those and the key are made of. */
function tellingApart(statement: ApplyChanges): Expression[] {
  const wheres = [statement.where?.condition, ...selectsIn(statement).map(({ where }) => where)].filter(
    (where) => where !== undefined,
  );
  const names = [
    ...statement.keys.columns.map(({ name }) => name),
    ...partsOf(wheres, 'column').flatMap(({ parts }) => parts.slice(-1)),
  ];
  return [...wheres, ...definitionsOf(statement, names)];
}

export function selectsIn({ from }: ApplyChanges): Select[] {
  return partsOf(from.source, 'select');
}

function definitionsOf(statement: ApplyChanges, names: readonly string[]): Expression[] {
  const items = selectsIn(statement).flatMap((select) => select.items);
  return items.filter((item) => defines(item, names)).map(({ expression }) => expression);
}

function defines({ expression, alias }: Select['items'][number], names: readonly string[]): boolean {
  const own = alias?.name ?? (expression.kind === 'column' ? expression.parts.at(-1) : undefined);
  return own !== undefined && names.some((name) => sameName(name, own));
}

/** How Debezium's key changes show in these rows, whether an envelope was unwrapped or the events came flattened. */
export function keyChangesIn(rows: Relation, rule: Rule, feeding: Feeding): KeyChanges | undefined {
  const has = (name: string) => findField(rows.schema, name)?.type.kind === 'string';
  const isUnwrapped = feeding.feeds.length > 0;
  const sequence = rule.sequence.map(({ sql }) => sql);
  const hasPosition = isUnwrapped && findField(rows.schema, '_position');
  const shared = {
    position: hasPosition ? [ident('_position')] : sequence,
    unfiltered: rows.sql,
    target: () => feeding.target(),
  };
  if (rule.fromSnapshot) return undefined;
  if (isUnwrapped && has('_op')) return { ...shared, isCreate: "_op = 'i'", isCertain: true };
  if (has('__op')) return { ...shared, isCreate: "__op = 'c'", isCertain: true };
  // Only a change of key puts a delete and another event at one LSN.
  const isByLsn = rule.deleteWhen && rule.sequence.some(({ name }) => /lsn|_position/i.test(name));
  return isByLsn ? { ...shared, isCreate: `(${rule.deleteWhen}) IS NOT true`, isCertain: false } : undefined;
}
