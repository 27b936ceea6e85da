import { HeadpondError } from '../../core/errors.ts';
import { findField, requireField } from '../../core/schema.ts';
import { field, sameType, type Schema } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { duckType } from '../../duck/types.ts';
import { quoteName, quotePath } from '../../sql/syntax/names.ts';
import type { BatchJob } from '../../sql/syntax/tree.ts';
import { requireTable, type Table } from '../../sql/tables.ts';
import { translateExpression } from '../../sql/translate/index.ts';
import type { Context } from '../../workspace/context.ts';
import type { Clauses } from '../check/search/check-job.ts';
import { directLeaves, type KeyPart, type Meaning, readMeaning } from '../check/search/meaning.ts';
import { keyText } from '../check/search/mend-source.ts';
import { deleteMarker } from '../check/search/soft-delete.ts';
import { openSubject, overEvents, type Subject } from '../check/search/subject.ts';
import { type Events, type Experiment, readEvents, ROW, withRule } from '../preview/experiment.ts';
import { requireRule, sequenceClause, withExpectedOrder } from '../rules/edit.ts';
import { IS_DELETE } from './event-verdicts.ts';
import { keyColumns } from './source-rows.ts';
import { inExpect, statedIn } from './stated.ts';

/** A job over events that have been read once, so that it can be run in many ways. */
export interface JobExperiment extends Events {
  readonly body: BatchJob;
  readonly subject: Subject;
  readonly stated: Clauses;
  /** Of the tables that it writes, the one that holds each key's row. */
  readonly table: Table;
  /** That table's key. Empty where nothing says what identifies a row. */
  readonly key: Schema;
  /** SQL for the events, with IS_DELETE and `keyColumns`. */
  readonly keyed: string;
  /** The APPLY CHANGES that says what the events mean, in the table's names. Undefined without a key. */
  readonly meaning: Experiment | undefined;
  /** False where nothing orders the events, and `meaning` goes by their arrival. */
  readonly isOrdered: boolean;
}

interface Options {
  readonly most?: number;
  /** The notebook cell that the job reads. It is the batch unless the job says otherwise. */
  readonly cell?: string;
}

export async function openJobExperiment(
  context: Context,
  body: BatchJob,
  { most, cell }: Options = {},
): Promise<JobExperiment> {
  const stated = statedIn(context.text, cell);
  const subject = await openSubject(context, body, stated.batch?.source);
  const events = await readEvents(
    subject.context,
    { ...subject.batch, stream: undefined, alias: undefined },
    most,
  );
  const own = {
    ...events,
    context,
    body,
    subject,
    stated,
    table: await requireTable(context, subject.judged.name),
  };
  const meaning = await readMeaning(subject, stated.expect && { ...stated.expect, text: stated.text }).catch(
    (error: unknown) => {
      // The checker says what is missing. The job can still be run, and its rows shown.
      if (error instanceof HeadpondError && ['invalid', 'unsupported'].includes(error.code)) return undefined;
      throw error;
    },
  );
  if (!meaning) {
    const keyed = `SELECT *, false AS ${IS_DELETE} FROM (${events.source.sql})`;
    return { ...own, key: [], keyed, meaning, isOrdered: false };
  }

  const parts = await Promise.all(meaning.key.map((part) => keyInEvents(subject, meaning, part)));
  const key = parts.map(({ column }) => column);
  const order = meaning.order.some(({ descending }) => descending)
    ? []
    : meaning.order.map(({ text }) => text);
  const rule = await asRule(events, subject, meaning, parts, order);
  const values = parts.map(({ sql }, i) => `${sql} AS ${keyColumns(key)[i]}`);
  const keyed = `SELECT *, ${values.join(', ')}, coalesce(${rule.changes.rule.deleteWhen ?? false}, false) AS ${IS_DELETE}
    FROM (${events.source.sql})`;
  return { ...own, key, keyed, meaning: rule, isOrdered: order.length > 0 };
}

/** The table's rows, without those that the job has only marked as deleted, and the past versions of SCD type 2. */
export function liveRows({ sql, schema }: Relation): Relation {
  const current = schema.find(
    ({ name, type }) => type.kind === 'boolean' && /^_*(is_?)?current(_flag)?$/i.test(name),
  );
  const isPast = current ? `${ident(current.name)} IS FALSE` : 'false';
  return {
    sql: `SELECT * FROM (${sql}) WHERE NOT (${deleteMarker(schema)?.isDeleted ?? false} OR ${isPast})`,
    schema,
  };
}

interface Computed {
  readonly column: Schema[number];
  /** Over the events' own columns. */
  readonly sql: string;
}

async function keyInEvents(subject: Subject, { lineage }: Meaning, part: KeyPart): Promise<Computed> {
  const column = requireField(subject.judged.definition.schema, part.column);
  // The job may work its key out, as with a hash of several columns.
  const spelled = lineage.nameOverBatch({ parts: [part.column] });
  const isFromLeaves = part.leaves.every((leaf) => directLeaves(lineage, spelled).includes(leaf));
  const text = spelled !== undefined && isFromLeaves ? spelled : keyText(part);
  const { sql } = await overEvents(subject, translateExpression, text);
  return { column, sql: `TRY_CAST(${sql} AS ${duckType(column.type)})` };
}

/** The events gain the table's key, and each of its columns that they have under another name. */
async function asRule(
  events: Events,
  subject: Subject,
  meaning: Meaning,
  key: readonly Computed[],
  order: readonly string[],
) {
  const { source } = events;
  const { lineage } = meaning;
  const { schema: stored } = subject.judged.definition;
  const renamed = stored.flatMap((column): Computed[] => {
    const leaves = lineage.originsOfStored(column.name);
    const leaf = leaves.find(({ path }) => path[0] !== 'before');
    const isNew = !findField(source.schema, column.name) && !key.some((part) => part.column === column);
    const isAlwaysCopied = lineage.storedIn(column.name).every((value) => lineage.origins(value).length > 0);
    return isNew && isAlwaysCopied && leaf && sameType(leaf.type, column.type)
      ? [{ column, sql: leaf.sql }]
      : [];
  });
  const added = [...key, ...renamed];
  const kept = source.schema.filter(({ name }) => !added.some(({ column }) => findField([column], name)));
  const values = [
    ...kept.map(({ name }) => ident(name)),
    ...added.map(({ column, sql }) => `${sql} AS ${ident(column.name)}`),
  ];
  const schema = [...kept, ...added.map(({ column }) => field(column.name, column.type))];

  const names = (columns: Schema) => columns.map(({ name }) => quoteName(name)).join(', ');
  const clauses = [
    `APPLY CHANGES INTO ${quotePath(subject.judged.name.parts)} FROM ${subject.batchName}`,
    `KEYS (${names(key.map(({ column }) => column))})`,
    meaning.deleteWhen && `APPLY AS DELETE WHEN ${meaning.deleteWhen}`,
    sequenceClause(order.length > 0 ? order : [ROW]),
    `COLUMNS ${names(stored.filter(({ name }) => findField(schema, name)))}`,
  ];
  const text = withExpectedOrder(clauses.filter(Boolean).join('\n'), order.join(', ').replace(/\s+/g, ' '));
  const widened = { ...source, schema, sql: `SELECT ${values.join(', ')} FROM (${source.sql})` };
  return withRule({ ...events, source: widened }, requireRule(text)).catch((error: unknown) => {
    // Its spans point into text that the user never saw.
    throw error instanceof HeadpondError ? inExpect(error) : error;
  });
}
