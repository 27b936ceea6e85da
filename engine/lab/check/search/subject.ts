import { HeadpondError, required } from '../../../core/errors.ts';
import { findField } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import { inputMentions, requireOnlyRowChanges, tableId, writtenIds } from '../../../sql/jobs/stand-ins.ts';
import { environmentOf, sourceRows } from '../../../sql/resolve.ts';
import { bindRule } from '../../../sql/statements/apply/bind.ts';
import { definedBy, findTarget } from '../../../sql/statements/apply/target.ts';
import { edited, replacing } from '../../../sql/syntax/edits.ts';
import { type NamedSource, sourcesOf, writesOf } from '../../../sql/syntax/jobs.ts';
import { quoteName } from '../../../sql/syntax/names.ts';
import { parseExpression } from '../../../sql/syntax/parse.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import { writtenNames } from '../../../sql/syntax/rule-body.ts';
import type { ApplyChanges, QualifiedName, RuleBody } from '../../../sql/syntax/tree.ts';
import { lastName } from '../../../sql/syntax/walk.ts';
import { requireTable, sourceId, type Table } from '../../../sql/tables.ts';
import { translateExpression } from '../../../sql/translate/index.ts';
import { keyingOf, schemaOf } from '../../../table/apply/layout.ts';
import type { Snapshot, TableDefinition } from '../../../table/format.ts';
import type { Context, Rows } from '../../../workspace/context.ts';
import type { Format } from '../../../workspace/format.ts';
import { type BodyText, requireBody } from '../../rules/edit.ts';
import { truthName } from '../../simulate/view.ts';
import { listed } from '../words.ts';
import { inlineRows } from './inline-rows.ts';
import { withViewsInlined } from './views.ts';

/** A job or a rule, with what it reads and writes. The spans of `body` point into `text`, as the context's do. */
export interface Subject extends BodyText {
  readonly context: Context;
  /** The relation that holds each batch of events. */
  readonly batch: NamedSource;
  /** That relation as the user wrote it, without STREAM or an alias. */
  readonly batchName: string;
  /** Where the events are the job's own VALUES: the query that `batchName` stands for. */
  readonly inlineQuery: string | undefined;
  readonly rows: Rows;
  readonly tables: readonly Blueprint[];
  /** The one of `tables` that should end with each key's newest row. */
  readonly judged: Blueprint;
}

/** What it takes to make an empty table like one that the job writes. */
export interface Blueprint {
  readonly name: QualifiedName;
  readonly format: Format;
  readonly definition: TableDefinition;
  /** Undefined for a table that a rule has yet to create. */
  readonly snapshot: Snapshot | undefined;
}

/** `named` is the relation after FOR EACH BATCH OF. Its span and those of `given` point into the context's text. */
export async function openSubject(outer: Context, given: RuleBody, named?: NamedSource): Promise<Subject> {
  if (given.kind !== 'apply-changes') requireOnlyRowChanges(outer, given);
  const inline = inputMentions(outer, given).length === 0 ? await inlineRows(outer, given) : undefined;
  const rewritten = inline?.job ?? withViewsInlined(outer, given, named);
  const { text, body } = rewritten === undefined ? { text: outer.text, body: given } : requireBody(rewritten);
  const context = { ...(inline?.context ?? outer), text };
  const batch = batchOf(context, body, named);
  const rows = await sourceRows(context, { ...batch, stream: undefined, alias: undefined });
  const tables =
    body.kind === 'apply-changes'
      ? [await ruleTarget(context, body, batch, rows)]
      : await jobTargets(context, body);
  const batchName = batch.kind === 'table' ? textOf(text, batch.name) : callText(text, batch);
  return {
    context,
    text,
    body,
    batch,
    batchName,
    inlineQuery: inline?.query,
    rows,
    tables,
    judged: judgedOf(context, body, tables, rows),
  };
}

/** Translates Spark SQL that reads the events' own columns. */
export function overEvents<T>(
  { context, rows }: Subject,
  translate: (...args: Parameters<typeof translateExpression>) => T,
  sql: string,
): T {
  return translate(parseExpression(sql), [{ schema: rows.schema }], environmentOf(context));
}

export function isSimulated({ context, batchName }: Subject): boolean {
  return context.session.views.has(truthName(batchName).toLowerCase());
}

/** What messages call the batch. */
export function batchLabel({ batchName, inlineQuery }: Subject): string {
  return inlineQuery ? "the job's VALUES" : batchName;
}

/** The same tables and events under another job. */
export async function withJob(subject: Subject, job: string): Promise<Subject> {
  const { text, body } = requireBody(job);
  const context = { ...subject.context, text };
  if (body.kind !== 'apply-changes' || subject.judged.snapshot) return { ...subject, text, body, context };
  // The table that a rule creates depends on the rule.
  const judged = await ruleTarget(context, body, subject.batch, subject.rows);
  return { ...subject, text, body, context, judged, tables: [judged] };
}

export function withJudged(subject: Subject, change: Partial<TableDefinition>): Subject {
  const judged = { ...subject.judged, definition: { ...subject.judged.definition, ...change } };
  return {
    ...subject,
    judged,
    tables: subject.tables.map((table) => (table === subject.judged ? judged : table)),
  };
}

export function batchMentions({ context, body, batch }: Subject): NamedSource[] {
  return sourcesOf(body).filter((source) => sourceId(context, source) === sourceId(context, batch));
}

/** Each place where the job reads something besides its batch and its own tables. */
export function lookups(subject: Subject): NamedSource[] {
  const own = batchMentions(subject);
  return inputMentions(subject.context, subject.body).filter((source) => !own.includes(source));
}

/** What follows a relation that replaces this one, so that the job's references to it still hold. */
export function aliasFor(source: NamedSource): string {
  const name = source.alias?.name.name ?? (source.kind === 'table' ? source.name.parts.at(-1) : undefined);
  const columns = source.alias?.columns.map((column) => quoteName(column.name)).join(', ');
  return name === undefined ? '' : ` ${quoteName(name)}${columns ? `(${columns})` : ''}`;
}

/** The job's text with other names for its batch and its tables, as an example's cells need. */
export function restated(subject: Subject, names: { batch: string; table(name: QualifiedName): string }) {
  const { context, text, body } = subject;
  const written = writtenIds(context, body);
  const reads = sourcesOf(body).flatMap((source) =>
    source.kind === 'table' && written.includes(sourceId(context, source))
      ? [replacing(source, names.table(source.name) + aliasFor(source))]
      : [],
  );
  const writes = (body.kind === 'apply-changes' ? [] : writesOf(body)).map((write) => {
    const needsAlias =
      ['merge', 'update', 'delete'].includes(write.kind) && !('alias' in write && write.alias);
    const alias = needsAlias ? ` ${quoteName(lastName(write.table))}` : '';
    return replacing(write.table, names.table(write.table) + alias);
  });
  const target = body.kind === 'apply-changes' ? [replacing(body.target, names.table(body.target))] : [];
  const batches = batchMentions(subject).map((source) => replacing(source, names.batch + aliasFor(source)));
  return edited(text, [...reads, ...writes, ...target, ...batches], body.span);
}

function callText(text: string, call: NamedSource & { kind: 'function' }): string {
  return `${call.name}(${[...call.args, ...call.named].map((part) => textOf(text, part)).join(', ')})`;
}

function batchOf(context: Context, body: RuleBody, named: NamedSource | undefined): NamedSource {
  const mentions = inputMentions(context, body);
  const inputs = [...new Map(mentions.map((source) => [sourceId(context, source), source])).values()];
  const names = listed(
    inputs.map((source) => (source.kind === 'table' ? source.name.parts.join('.') : source.name)),
  );
  if (named) {
    const found = inputs.find((source) => sourceId(context, source) === sourceId(context, named));
    if (found) return found;
    throw new HeadpondError('invalid', 'FOR EACH BATCH OF names a relation that the job does not read.', {
      hint: inputs.length > 0 ? `It reads ${names}.` : undefined,
    });
  }
  const streamed = inputs.filter(({ stream }) => stream);
  const [only, another] = streamed.length > 0 ? streamed : inputs;
  if (only && !another) return only;
  if (only) {
    throw new HeadpondError('invalid', `The job reads ${names}, and any of them could hold its events.`, {
      hint: 'Say which, by adding FOR EACH BATCH OF name after the job.',
    });
  }
  throw new HeadpondError(
    'unsupported',
    'The job reads no table or view, so it cannot be given other events.',
    {
      hint: 'Put its rows in a temporary view, and read that.',
    },
  );
}

export async function blueprintOf({ job }: Context, name: QualifiedName, table: Table): Promise<Blueprint> {
  const snapshot = await table.format.open(job, table.location);
  const { schema, partitionBy } = snapshot;
  const properties = table.format.dialect.definingProperties(snapshot);
  return {
    name,
    format: table.format,
    snapshot,
    definition: { name: 'scratch', schema, partitionBy, properties },
  };
}

async function jobTargets(context: Context, body: RuleBody): Promise<Blueprint[]> {
  const names = new Map(writtenNames(body).map((name) => [tableId(context, name), name]));
  return Promise.all(
    [...names.values()].map(async (name) => blueprintOf(context, name, await requireTable(context, name))),
  );
}

async function ruleTarget(outer: Context, apply: ApplyChanges, batch: NamedSource, rows: Rows) {
  const table = await findTarget(outer, apply);
  if (table) return blueprintOf(outer, apply.target, table);
  const context = {
    ...outer,
    standIns: { tables: new Map(), sources: new Map([[sourceId(outer, batch), rows]]) },
  };
  const { rule } = await bindRule(context, apply);
  // A rule leaves the same rows in every format, so any will do where it names none.
  const { format, ...wanted } = apply.using
    ? await definedBy(context, apply.target, apply.using, rule)
    : { format: 'delta' as const, schema: schemaOf(rule), partitionBy: [], properties: {} };
  const definition = { ...wanted, name: 'scratch', rule: keyingOf(rule) };
  return { name: apply.target, format: context.engine.formats[format], definition, snapshot: undefined };
}

/** A block may also keep a log, a watermark or tombstones. Its main table is keyed, and has most of the events' columns. */
function judgedOf(context: Context, body: RuleBody, tables: readonly Blueprint[], rows: Rows): Blueprint {
  if (tables.length === 0)
    throw new HeadpondError('invalid', 'The job writes no table, so there is nothing to check.');
  const changed = (body.kind === 'apply-changes' ? [] : writesOf(body))
    .filter((write) => write.kind !== 'insert' || write.overwrite)
    .map(({ table }) => tableId(context, table));
  const shared = (schema: Schema) => schema.filter(({ name }) => findField(rows.schema, name)).length;
  const isKeyed = ({ name, snapshot }: Blueprint) =>
    changed.includes(tableId(context, name)) || !!snapshot?.key.length;
  const score = (table: Blueprint) => shared(table.definition.schema) * (isKeyed(table) ? 3 : 1);
  return required(tables.toSorted((a, b) => score(a) - score(b)).at(-1), 'a table');
}
