import { HeadpondError } from '../../../core/errors.ts';
import { findField, sameName } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import { text } from '../../../duck/quote.ts';
import type { Rule } from '../../../merge/rule.ts';
import { type Feeding, SENT } from '../../feed.ts';
import { partsOf } from '../../syntax/walk.ts';
import type { ApplyChanges } from '../../syntax/tree.ts';
import { namesIn } from './bare-deletes.ts';
import { inSource } from './feeding.ts';

// A column that one of MySQL's updates leaves out reads as null, though it kept its value.

/** Adds these to `Rule.unchangedWhen`, where the rule reads its feed directly. */
export function withColumnsLeftOut(placeholders: Rule['unchangedWhen'], rows: Schema, { feeds }: Feeding) {
  const names = findField(rows, SENT) ? feeds.flatMap(({ leftOut = [] }) => leftOut) : [];
  const tests = names.map((name) => {
    const isLeftOut = `coalesce(NOT list_contains(${SENT}, ${text(name.toLowerCase())}), false)`;
    return [name, `(${isLeftOut} OR ${placeholders?.[name] ?? false})`] as const;
  });
  return { ...placeholders, ...Object.fromEntries(tests) };
}

/** Stops where such a null would decide a condition, or come through a query and be stored. */
export function requireLeftOutUnread(statement: ApplyChanges, rows: Schema, { feeds, views }: Feeding): void {
  const { from, where, deleteWhen, ignoreNullUpdates } = statement;
  const leftOut = feeds.flatMap((feed) => (feed.isMinimal ? (feed.leftOut ?? []) : []));
  if (leftOut.length === 0 || from.snapshot) return;
  const inner = partsOf([from.source, views.map(({ query }) => query)], 'select').map(
    (select) => select.where,
  );
  const tested = inSource(statement, namesIn([where, deleteWhen, inner]), views);
  const decisive = leftOut.find((name) => tested.some((own) => sameName(own, name)));
  if (!decisive && (ignoreNullUpdates || findField(rows, SENT))) return;
  const [outcome, way] = decisive
    ? ['a condition would take it for null', 'store every row, and filter in a view of the target']
    : ['the query would store null for it', 'put the feed right after FROM, or add IGNORE NULL UPDATES'];
  throw new HeadpondError(
    'bad-data',
    `An update leaves out ${decisive ?? leftOut[0]}, as MySQL does when binlog_row_image is MINIMAL, and ${outcome}.`,
    {
      hint: `Nothing was written. Set binlog_row_image to FULL. For the events so far, ${way}.`,
      span: from.span,
    },
  );
}
