import { HeadpondError } from '../../../core/errors.ts';
import { findField } from '../../../core/schema.ts';
import type { Job } from '../../../table/job.ts';
import type { Feeding } from '../../feed.ts';
import type { RuleBody } from '../../syntax/tree.ts';
import { columnsUsedIn, partsOf } from '../../syntax/walk.ts';
import type { Readable } from '../../translate/index.ts';
import { MARKS, namesIn } from './bare-deletes.ts';

/** What the rule read that says by `_op` which events are deletes: feeds, and topics with their tombstones. */
export function unwrappedIn({ feeds, others }: Feeding): Pick<Readable, 'read'>[] {
  const isTopic = ({ hidden = [] }: Readable) => ['_op', '_offset'].every((name) => findField(hidden, name));
  return [...feeds.map(({ rows }) => ({ read: () => Promise.resolve(rows.sql) })), ...others.filter(isTopic)];
}

export async function hasDeletes({ duck }: Job, feeding: Feeding): Promise<boolean> {
  for (const source of unwrappedIn(feeding)) {
    const found = await duck.rows(`SELECT 1 FROM (${await source.read([])}) WHERE _op = 'd' LIMIT 1`);
    if (found.length > 0) return true;
  }
  return false;
}

/** An event that nothing looks at would be stored as a row. */
export function requireOpSeen(
  body: RuleBody,
  what: string,
  hint = 'They would be stored as rows. Select _op in its query, or filter by it.',
  feeding?: Feeding,
): void {
  const isRule = body.kind === 'apply-changes';
  const queries = [body, feeding?.views.map(({ query }) => query)];
  // A rule is asked only once its rows lack the column, so an inner query that passed it on does not count.
  const looked = namesIn(isRule ? columnsUsedIn(queries) : partsOf(queries, 'column'));
  const marks = feeding?.feeds.length ? [...MARKS, '_debezium_op'] : ['_op'];
  if (looked.some((name) => marks.includes(name.toLowerCase()))) return;
  const message = `The source has ${what}, but the ${isRule ? 'rule' : 'pipeline'} does not look at _op.`;
  throw new HeadpondError('invalid', message, { hint, span: isRule ? body.from.span : body.span });
}
