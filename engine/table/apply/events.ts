import { requireField, requireUniqueNames } from '../../core/schema.ts';
import type { DataType, Field, Schema } from '../../core/types.ts';
import { ident, text } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { shownKey } from '../../merge/reasons.ts';
import type { Rule } from '../../merge/rule.ts';
import type { Shape } from '../../merge/shape.ts';
import type { Job } from '../job.ts';
import type { Fitting } from './layout.ts';

/** A rule and the events to put through it. */
export interface Changes {
  readonly rule: Rule;
  /** In order of arrival. */
  readonly events: Relation;
  readonly fitting: Fitting;
  /** For a preview: SQL that gives each event's batch, from 0 up. Batches apply in that order. */
  readonly batch?: string;
}

/** Events that have been read once, so that every later query sees the same ones. */
export interface LoadedEvents {
  readonly count: number;
  readonly schema: Schema;
  /** Every event: `id`, the struct `event`, its `kind`, its sequence as `q0, q1…` and its `problem`, if any. */
  readonly all: string;
  /** The events without a problem, as `Candidates.events`. */
  readonly usable: string;
}

export function packRow(fields: Schema, valueOf: (field: Field) => string): string {
  if (fields.length === 0) return 'NULL';
  return `struct_pack(${fields.map((f) => `${ident(f.name)} := ${valueOf(f)}`).join(', ')})`;
}

export function fieldOf(struct: string, name: string): string {
  return `struct_extract(${struct}, ${text(name)})`;
}

export async function loadEvents(job: Job, changes: Changes, shape: Shape): Promise<LoadedEvents> {
  const { rule, events, fitting } = changes;
  requireUniqueNames(events.schema);
  job.progress('Reading events');
  const loaded = await job.duck.table(`
    SELECT ${packRow(events.schema, ({ name }) => ident(name))} AS event,
      CAST(${changes.batch ?? 0} AS BIGINT) AS batch,
      CASE WHEN ${rule.truncateWhen ?? false} THEN 'truncate' WHEN ${rule.deleteWhen ?? false} THEN 'delete'
        ELSE 'upsert' END AS kind,
      ${rule.sequence.map((part, i) => `${part.sql} AS ${ident(`_hp_q${i}`)}`).join(', ')}
    FROM (${events.sql})`);

  const sequence = rule.sequence.map((_, i) => `_hp_q${i} AS q${i}`);
  const all = `SELECT rowid AS id, event, batch, kind, ${sequence.join(', ')},
    ${problemOf(rule, events.schema)} AS problem FROM ${loaded.name}`;

  const value = (to: Field) =>
    fitting.convert(fieldOf('event', to.name), requireField(events.schema, to.name).type, to);
  const parts = [
    ...shape.key.map((to, i) => `CASE WHEN kind <> 'truncate' THEN ${value(to)} END AS k${i}`),
    ...shape.sequence.map(
      (to, i) => `${fitting.convert(`q${i}`, rule.sequence[i]?.type ?? to.type, to)} AS s${i}`,
    ),
    // Only a delete's key counts, so nothing else in it can fail the batch.
    `CASE WHEN kind = 'upsert' THEN ${packRow(shape.columns, value)} END AS row`,
  ];
  const usable = `SELECT id, batch, kind, ${parts.join(', ')} FROM (${all}) WHERE problem IS NULL`;
  return { count: loaded.count, schema: events.schema, all, usable };
}

function problemOf(rule: Rule, schema: Schema): string {
  const key = rule.key.map((name) => requireField(schema, name));
  const values = key.map(({ name }) => fieldOf('event', name));
  const blankKeys = key.flatMap(({ name, type }, i) => {
    const when = (test: string, what: string) =>
      `WHEN kind <> 'truncate' AND ${values[i]} ${test} THEN ${text(`its key column ${name} is ${what}`)}`;
    const canBeEmpty = type.kind === 'string' || type.kind === 'binary';
    return [when('IS NULL', 'null'), ...(canBeEmpty ? [when("= ''", 'empty')] : [])];
  });
  const nullParts = rule.sequence.map(
    ({ name, type }, i) => `WHEN ${holdsNull(`_hp_q${i}`, type)}
      THEN concat(${text(`its sequence ${name} is null (key `)}, ${shownKey(values, key)}, ')')`,
  );
  return `CASE ${[...blankKeys, ...nullParts].join(' ')} END`;
}

function holdsNull(sql: string, type: DataType): string {
  if (type.kind !== 'struct') return `${sql} IS NULL`;
  return type.fields.map((f) => holdsNull(fieldOf(sql, f.name), f.type)).join(' OR ');
}
