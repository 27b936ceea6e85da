import { findField, hasName, sameName } from '../core/schema.ts';
import { isFractional } from '../intake/csv-types.ts';
import { firstFree } from '../lab/notebook/notebook.ts';
import { OP } from '../pipeline/input.ts';
import { isFiles, type Streamed } from '../pipeline/sources/open.ts';
import { sourceRows } from '../sql/resolve.ts';
import { looksLikeFeed } from '../sql/statements/apply/bare-deletes.ts';
import type { Events } from '../sql/statements/apply/dropped-deletes.ts';
import { inSource, keyInSource } from '../sql/statements/apply/feeding.ts';
import { computedIn } from '../sql/statements/apply/toast.ts';
import { targetsOf } from '../sql/jobs/stand-ins.ts';
import { sourcesOf, statementsOf } from '../sql/syntax/jobs.ts';
import { asApplyChanges } from '../sql/syntax/rule-body.ts';
import { quoteName, quotePath } from '../sql/syntax/names.ts';
import { textOf } from '../sql/syntax/place.ts';
import type { ApplyChanges, Expression, RuleBody } from '../sql/syntax/tree.ts';
import { lastName, partsOf } from '../sql/syntax/walk.ts';
import { isView, requireTable, sourceId } from '../sql/tables.ts';
import { type Draft, refused, sparkLocation } from './draft.ts';
import { type Call, call } from './python.ts';
import type { Edit } from '../sql/syntax/edits.ts';
import { ARRIVAL, hidingEdits, pathTo, requireSparkSql, sourcesIn } from './query.ts';
import { type Feed, filesFeed } from './stream.ts';
import { sparkFor, sparkTableName } from './target.ts';

export interface Inputs {
  /** By the name of the view that the job makes of each. */
  readonly calls: ReadonlyMap<string, Call>;
  /** The columns that each of those has, for a rule. */
  readonly events: ReadonlyMap<string, Events>;
  readonly streamName: string | undefined;
  /** These point the statement's SQL at the views. */
  readonly edits: readonly Edit[];
  /** True when each event is one record, with its own place in the order of arrival. */
  readonly isDirect: boolean;
  readonly removals: Feed['removals'];
  readonly isDebezium: boolean;
}

/** Everything that a statement reads. */
export async function inputsOf(
  draft: Draft,
  body: RuleBody,
  stream?: { readonly source: Streamed; readonly feed: Feed },
): Promise<Inputs> {
  const { context } = draft;
  requireSparkSql(body);
  const rule = asApplyChanges(body);
  const isScript = body.kind === 'merge' || body.kind === 'block' || (body.kind === 'insert' && !stream);
  const sources = isScript ? sourcesOf(body) : sourcesIn(body);
  const written = isScript ? await targetsOf(context, body) : [];
  const main = stream?.source ?? sources.find((source) => isFiles(context, source));
  const feed = stream?.feed ?? (main && (await filesFeed(draft, main)));
  const isDirect = main !== undefined && rule?.from.source === main;
  const path = main && rule && pathTo(main, rule.from.source);

  const names = namesIn(body);
  const removals = feed?.removals ?? [];
  const isNamed = (name: string) => hasName(names, name);
  const seesDeletes = isDirect || isNamed(OP);
  const extras = [
    ...(feed?.rows.hidden ?? []).filter(
      (name) => isNamed(name) || (name === OP && isDirect && removals.length > 0),
    ),
    ...(path ? [ARRIVAL] : []),
  ];
  if (path && (isNamed(ARRIVAL) || feed?.rows.schema.some(({ name }) => sameName(name, ARRIVAL))))
    throw refused(`A column named ${ARRIVAL}`);
  const hasOwnDeletes = rule?.deleteWhen !== undefined;
  const stopsAtDeletes = stream !== undefined && removals.length > 0 && !seesDeletes && !hasOwnDeletes;

  const calls = new Map<string, Call>();
  const events = new Map<string, Events>();
  const mentions = sources.filter((source) => source === main || source.stream);
  const edits = uniqueEdits(
    mentions.flatMap((source) => hidingEdits(context.text, body, source, extras, path ?? [])),
  );
  let streamName: string | undefined;
  for (const source of sources) {
    const own = source.kind === 'table' ? (source.name.parts.at(-1) ?? '') : '';
    // A view of a table that the job writes could go on showing its earlier rows.
    const target = written.find(({ location }) => location === sourceId(context, source));
    const known = target ? sparkTableName(draft, target) : source.stream && streamName;
    if (known) {
      edits.push({ ...source.span, text: known + aliasOf(source, own) });
      continue;
    }
    const input =
      feed && source === main
        ? await feed.input({
            extras,
            stopsAtDeletes,
            ...(rule && fragileColumns(draft, rule, feed)),
          })
        : await otherInput(draft, source);
    if (!input) continue;
    const taken = new Set([...calls.keys(), ...commonNames(body)].map((name) => name.toLowerCase()));
    const name = firstFree(/^[a-z]\w*$/i.test(own) ? own : source.stream ? 'events' : 'source', taken);
    calls.set(name, input);
    if (rule) {
      const isMain = feed && source === main;
      const { schema, hidden = [] } = isMain ? feed.rows : await sourceRows(context, source);
      events.set(quoteName(name), {
        schema: schema.filter((own) => !hidden.includes(own.name) || (isMain && extras.includes(own.name))),
        hidden,
        isFeed: (isMain && feed.envelope === 'debezium') || looksLikeFeed(schema),
      });
    }
    if (source.stream) streamName = name;
    edits.push({ ...source.span, text: quoteName(name) + aliasOf(source, own === name ? '' : own) });
  }
  return { calls, events, streamName, edits, isDirect, removals, isDebezium: feed?.envelope === 'debezium' };
}

/** The feed's columns in which some values make Headpond stop a rule, as the job must too. */
function fragileColumns({ context }: Draft, apply: ApplyChanges, { rows, declared }: Feed) {
  const namesOf = (expressions: readonly Expression[]) => partsOf(expressions, 'column').map(lastName);
  const among = (names: readonly string[]) => rows.schema.filter(({ name }) => hasName(names, name));
  const key = among(keyInSource(apply));
  const sequence = among(inSource(apply, namesOf(apply.sequenceBy?.expressions ?? [])));
  const exact = [
    ...key.filter(({ name, type }) => isFractional(type) && !findField(declared, name)),
    ...[...key, ...sequence].filter(({ type }) => type.kind.startsWith('timestamp')),
  ];
  return {
    exact: exact.map(({ name }) => name),
    computedFrom: among(namesOf(computedIn(context.text, apply))).map(({ name }) => name),
  };
}

/** Undefined for a table function that Spark has too. */
async function otherInput(draft: Draft, source: Streamed): Promise<Call | undefined> {
  const { context, notes } = draft;
  if (isFiles(context, source))
    return (await filesFeed(draft, source)).input({ extras: [], stopsAtDeletes: false });
  if (source.kind === 'function') {
    if (!Object.hasOwn(context.engine.handlers.tableFunctions, source.name)) return undefined;
    throw refused(`The table function ${source.name}, without STREAM,`, { span: source.span });
  }
  if (isView(context, source.name)) {
    const name = textOf(context.text, source.name);
    notes.add(`${name} is a view here. The job reads Spark's own ${name}, unless you change its inputs.`);
    return call('runner.CatalogTable', { name: quotePath(source.name.parts) });
  }
  const { format, location } = await requireTable(context, source.name);
  return call(sparkFor(context, format.name).tableClass, { location: sparkLocation(draft, location) });
}

function namesIn(body: RuleBody): string[] {
  const listed = body.kind === 'apply-changes' ? [...body.keys.columns, ...(body.columns?.names ?? [])] : [];
  const mentioned = partsOf(body, 'column').flatMap(({ parts }) => parts);
  return [...listed.map(({ name }) => name), ...mentioned];
}

/** The names of a statement's own common tables and views. */
function commonNames(body: RuleBody): string[] {
  const views = statementsOf(body).flatMap((own) => (own.kind === 'create-view' ? own.name.parts : []));
  const common = partsOf(body, 'query').flatMap((query) => query.with);
  return [...views, ...common.map(({ name }) => name.name)];
}

/** A `*` over two mentions of the stream is told once. */
function uniqueEdits(edits: readonly Edit[]): Edit[] {
  return [...new Map(edits.map((edit) => [JSON.stringify(edit), edit])).values()];
}

/** A table whose view has another name keeps its own as an alias. */
function aliasOf({ alias }: Streamed, own: string): string {
  if (!alias) return /^\w+$/.test(own) ? ` AS ${quoteName(own)}` : '';
  const columns = alias.columns.map(({ name }) => quoteName(name)).join(', ');
  return ` AS ${quoteName(alias.name.name)}${columns && `(${columns})`}`;
}
