import { HeadpondError, unsupported } from '../../core/errors.ts';
import { findField, requireUniqueNames } from '../../core/schema.ts';
import { field, isIntegral, LONG } from '../../core/types.ts';
import { figure } from '../../core/words.ts';
import { ident } from '../../duck/quote.ts';
import { rowsWhere } from '../../duck/relation.ts';
import type { Context, Rows } from '../../workspace/context.ts';
import { sourceRows } from '../../sql/resolve.ts';
import { bindRule } from '../../sql/statements/apply/bind.ts';
import type { ApplyChanges, Source } from '../../sql/syntax/tree.ts';
import type { Changes } from '../../table/apply/events.ts';
import { textOf } from '../../sql/syntax/place.ts';
import { type Clauses, requireRule, type RuleText, withClauses } from '../rules/edit.ts';

/** Each event's place in the source and its batch. Both count from 1. */
export const ROW = '_hp_row';
export const BATCH = '_hp_batch';

/** A rule over events that have been read once, so that it can be tried in many ways. */
export interface Experiment extends RuleText {
  readonly context: Context;
  /** The events, with ROW and BATCH among the hidden columns. */
  readonly source: Rows;
  readonly count: number;
  /** Whether the events come in batches of their own. If so, `_position` is no more than their arrival. */
  readonly staged: boolean;
  readonly changes: Changes;
}

export type Events = Pick<Experiment, 'context' | 'source' | 'staged' | 'count'>;

export async function openExperiment(
  context: Context,
  apply: ApplyChanges,
  most?: number,
): Promise<Experiment> {
  return withRule(await readEvents(context, apply.from.source, most), { text: context.text, apply });
}

/** Fails with the code `limit` if there are more than `most` events, having read no more than that. */
export async function readEvents(context: Context, from: Source, most?: number): Promise<Events> {
  const rows = await sourceRows(context, from);
  requireUniqueNames(rows.schema, from.span);
  const batch = findField(rows.schema, '_batch');
  const staged = batch !== undefined && isIntegral(batch.type);
  context.job.progress('Reading events');
  const held = await context.job.duck.table(`
    SELECT *, row_number() OVER () AS ${ROW},
      CAST(${staged ? `greatest(${ident(batch.name)}, 0)` : 1} AS BIGINT) AS ${BATCH}
    FROM (${rows.sql}) ${most === undefined ? '' : `LIMIT ${most + 1}`}`);
  if (most !== undefined && held.count > most) {
    throw new HeadpondError('limit', `The source has more than ${figure(most)} events.`);
  }
  const source: Rows = {
    ...rows,
    sql: `SELECT * FROM ${held.name}`,
    schema: [...rows.schema, field(ROW, LONG), field(BATCH, LONG)],
    hidden: [...(rows.hidden ?? []), ROW, BATCH],
  };
  return { context, source, staged, count: held.count };
}

/** The same events under a rule with other clauses. */
export function variant(experiment: Experiment, clauses: Clauses): Promise<Experiment> {
  // The text around the statement may be a whole script.
  const alone = requireRule(textOf(experiment.text, experiment.apply));
  return withRule(experiment, requireRule(withClauses(alone, clauses)));
}

/** The same rule over some of the events. `condition` is DuckDB SQL over the source's columns. */
export function narrowed(experiment: Experiment, condition: string): Experiment {
  const { source, changes } = experiment;
  const events = rowsWhere(changes.events, condition);
  return { ...experiment, source: rowsWhere(source, condition), changes: { ...changes, events } };
}

/** The events under a rule, whatever source that names. */
export async function withRule(events: Events, { text, apply }: RuleText): Promise<Experiment> {
  if (apply.from.snapshot) {
    throw unsupported('Trying out FROM SNAPSHOT', {
      hint: 'A snapshot has no order to get wrong. EXPLAIN APPLY CHANGES shows what it would change in the table.',
      span: apply.from.span,
    });
  }
  const context = { ...events.context, text };
  const changes = await bindRule(context, apply, events.source);
  return { ...events, context, text, apply, changes: { ...changes, batch: BATCH } };
}
