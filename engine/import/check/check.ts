import { asHeadpondError, type Span } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import { type EventColumn, type EventTable, formatEvents } from '../../lab/notebook/events.ts';
import { type CellContent, firstFree } from '../../lab/notebook/notebook.ts';
import { requireOnlyRowChanges } from '../../sql/jobs/stand-ins.ts';
import { typeText } from '../../sql/metadata.ts';
import { edited } from '../../sql/syntax/edits.ts';
import { sourcesOf } from '../../sql/syntax/jobs.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { parseSchema } from '../../sql/syntax/parse.ts';
import type { CreateTable, Insert, Merge, QualifiedName, Statement } from '../../sql/syntax/tree.ts';
import { lastName, partsOf } from '../../sql/syntax/walk.ts';
import type { Draft } from '../draft.ts';
import { asBlock, keyOf, tablesRead, tablesWritten } from '../parsing.ts';
import { own } from '../python/values.ts';
import { block, bracketed, propertyList } from '../sql-text.ts';
import { type Clues, guessColumns, guessExpectation, guessType, literalEvents, sampleOf } from './guess.ts';
import { type Input, type Part, type Plan, planOf, sourceKey, sourceText } from './plan.ts';

/** A notebook's cells that check a job on tables of their own, whatever the job itself names. */
export interface JobCheck {
  /** What the job reads and does not spell out, with its columns as given or guessed: `id INT, name STRING`. */
  readonly inputs: readonly { readonly text: string; readonly columns: string }[];
  readonly settings: Readonly<Record<string, string>>;
  readonly events: readonly CellContent[];
  /** Makes the tables. It has to run before the job is checked. */
  readonly setup: string;
  readonly job: string;
  /** The statements of the import that `job` stands for. */
  readonly statements: readonly string[];
}

/** `given` has columns for some of the inputs, by their text. Undefined for a script that applies no rows to a table. */
export function checkOf(draft: Draft, given: Readonly<Record<string, string>> = {}): JobCheck | undefined {
  const schemas = { ...draft.schemas, ...given };
  const plan = planOf(draft.perBatch ?? draft.steps, (name) => Object.hasOwn(schemas, name));
  if (!plan) return undefined;
  // Anything else would act on the tables that the job itself names.
  for (const { sql, statement } of plan.job) requireOnlyRowChanges({ text: sql }, asBlock([statement]));
  const names = localNames(plan);
  const local = (part: Part, within: Span = part.statement.span) => withLocalNames(part, names, within);
  const definitions = plan.targets.map((target) => definitionOf(plan, target));
  const clues = cluesOf(plan, definitions[0]?.statement);

  const eventsOf = (input: Input): EventTable => {
    const literal = literalOf(input);
    if (!literal)
      return sampleOf(clues, columnsOf(input, plan, clues, own(schemas, input.text)), input === plan.batch);
    const isAlike = ({ columns }: EventTable) => JSON.stringify(columns) === JSON.stringify(literal.columns);
    const earlier =
      input === plan.batch ? plan.earlier.flatMap((other) => literalOf(other) ?? []).filter(isAlike) : [];
    return { ...literal, batches: [...earlier, literal].flatMap(({ batches }) => batches) };
  };
  const tables = new Map(plan.inputs.map((input) => [input, eventsOf(input)]));
  const batch = tables.get(plan.batch) as EventTable;

  const views = plan.job
    .filter(({ statement }) => statement.kind === 'create-view')
    .map((part) => local(part));
  const creations = plan.targets.map((target, i) =>
    creationOf(plan, target, definitions[i], { names, local, clues, batch }),
  );
  const statements = plan.job.flatMap((part) =>
    part.statement.kind === 'block' && plan.job.length > 1 && !/\bSET\s+\w+\./.test(part.sql)
      ? part.statement.statements.map(({ span }) => local(part, span))
      : [local(part)],
  );
  const comments = [
    plan.inputs.length > 1 && `FOR EACH BATCH OF ${names.get(plan.batch.key)}`,
    guessExpectation(clues, batch),
  ];
  const innerViews = plan.job
    .filter(({ statement }) => statement.kind === 'block')
    .flatMap((part) => partsOf(part.statement, 'create-view').map(({ span }) => local(part, span)));
  return {
    inputs: [...tables].flatMap(([input, { columns }]) =>
      literalOf(input) ? [] : [{ text: input.text, columns: columnList(columns) }],
    ),
    settings: Object.fromEntries(
      plan.parts.flatMap(({ statement }) =>
        statement.kind === 'set' && statement.key && statement.value !== undefined
          ? [[statement.key, statement.value]]
          : [],
      ),
    ),
    events: [...tables].map(([{ key }, events]) => ({
      kind: 'events',
      name: names.get(key),
      text: formatEvents(events),
    })),
    setup: [
      ...(creations.some((sql) => /\bLIMIT 0$/.test(sql)) ? [...views, ...innerViews] : []),
      ...creations,
    ]
      .map((sql) => `${sql};`)
      .join('\n\n'),
    job: [...comments.flatMap((comment) => (comment ? [`-- ${comment}`] : [])), block(statements)].join('\n'),
    statements: plan.job.map(({ sql }) => sql),
  };
}

const columnList = (columns: readonly EventColumn[]) =>
  columns.map(({ name, type }) => `${quoteName(name)} ${type}`).join(', ');
const literalOf = ({ definition }: Input) =>
  definition?.statement.body.kind === 'query' ? literalEvents(definition.statement.body) : undefined;

/** A plain name for each table and input, from the end of its own name or path. */
function localNames({ targets, inputs, job }: Plan): Map<string, string> {
  const names = new Map<string, string>();
  const statements = job.map(({ statement }) => statement);
  const taken = new Set([
    ...partsOf(statements, 'create-view').map(({ name }) => keyOf(name)),
    ...partsOf(statements, 'query').flatMap((query) => query.with.map(({ name }) => name.name.toLowerCase())),
  ]);
  for (const key of [...targets.map(keyOf), ...inputs.map((input) => input.key)]) {
    const stem = (key.endsWith(')') ? undefined : /([a-z_]\w*)\W*$/.exec(key)?.[1]) ?? 'changes';
    const name = firstFree(quoteName(stem) === stem ? stem : `${stem}_rows`, taken);
    taken.add(name);
    names.set(key, name);
  }
  return names;
}

function withLocalNames({ sql, statement }: Part, names: ReadonlyMap<string, string>, within: Span): string {
  const sources = sourcesOf(asBlock([statement])).map((source) => {
    const start = source.stream?.start ?? source.span.start;
    const text = sourceText(sql, source);
    const end = source.stream?.end ?? sql.indexOf(text, start) + text.length;
    return { start, end, key: sourceKey(sql, source) };
  });
  const targets = tablesWritten([statement]).map((table) => ({ ...table.span, key: keyOf(table) }));
  const edits = [...sources, ...targets].flatMap(({ start, end, key }) => {
    const text = names.get(key);
    return text ? { start, end, text } : [];
  });
  return edited(sql, edits, within);
}

type Definition = Part & { readonly statement: CreateTable };

function definitionOf({ parts }: Plan, table: QualifiedName): Definition | undefined {
  const definitions = parts.flatMap((part) =>
    partsOf(part.statement, 'create-table').map((statement) => ({ ...part, statement })),
  );
  return definitions.findLast(
    ({ statement: { name, location } }) => keyOf(name) === keyOf(table) || location === table.parts.at(-1),
  );
}

function cluesOf({ job }: Plan, table: CreateTable | undefined): Clues {
  const fields = (pattern: RegExp) =>
    Object.entries(table?.properties ?? {}).flatMap(([key, value]) =>
      pattern.test(key) ? value.split(',').map((name) => name.trim().replace(/:.*/, '')) : [],
    );
  return {
    statements: job.map(({ statement }) => statement),
    key: fields(/primaryKey|recordkey\.field/i),
    ordering: fields(/precombine\.?field|ordering\.?fields/i),
    partitions: [
      ...fields(/partition(path)?\.field/i),
      ...(table?.partitionBy.map(({ name }) => name) ?? []),
    ],
    declared: table ? declaredColumns(table) : [],
  };
}

const declaredColumns = ({ columns }: CreateTable) =>
  columns.map(({ name, type }) => ({ name: name.parts.join(), type: typeText(type) }));

const mergesOf = ({ job }: Plan) =>
  job.flatMap((part) => partsOf(part.statement, 'merge', 'insert').map((statement) => ({ part, statement })));

function columnsOf(input: Input, plan: Plan, clues: Clues, known: string | undefined): EventColumn[] {
  try {
    if (known !== undefined)
      return parseSchema(known).map(({ name, type }) => ({ name, type: typeText(type) }));
  } catch (error) {
    throw asHeadpondError(error).with({ hint: `Write the columns of ${input.text} as: id INT, name STRING` });
  }
  const aliasesOf = (isWanted: (key: string) => boolean) =>
    plan.job.flatMap(({ sql, statement }) =>
      sourcesOf(asBlock([statement])).flatMap((source) =>
        isWanted(sourceKey(sql, source))
          ? [source.alias?.name.name ?? (source.kind === 'table' ? lastName(source.name) : '')]
          : [],
      ),
    );
  const targets = mergesOf(plan).flatMap(({ statement }) =>
    statement.kind === 'merge' ? [statement.alias?.name ?? lastName(statement.table)] : [],
  );
  return guessColumns(
    clues,
    aliasesOf((key) => key === input.key),
    [...targets, ...aliasesOf((key) => key !== input.key)],
    input === plan.batch,
  );
}

interface Setting {
  readonly names: ReadonlyMap<string, string>;
  readonly local: (part: Part, within?: Span) => string;
  readonly clues: Clues;
  readonly batch: EventTable;
}

/** The table, empty, with the job's own definition if it has one, and without its location. */
function creationOf(
  plan: Plan,
  target: QualifiedName,
  definition: Definition | undefined,
  { names, local, clues, batch }: Setting,
): string {
  const table = definition?.statement;
  const format = table?.format?.name ?? (target.parts.at(-1)?.includes('/') ? target.parts[0] : 'delta');
  const partitions = table?.partitionBy
    .map(({ name, definition: column }) =>
      column ? `${quoteName(name)} ${typeText(column.type)}` : quoteName(name),
    )
    .join(', ');
  const properties = Object.entries(table?.properties ?? {}).filter(([key]) => key !== 'path');
  const creating = (columns: string, query = '') =>
    `CREATE OR REPLACE TABLE ${names.get(keyOf(target))}${columns && ` (${columns})`} USING ${format}${partitions ? ` PARTITIONED BY (${partitions})` : ''}${propertyList(properties)}${query && `\nAS ${query.endsWith('LIMIT 0') ? query : `SELECT * FROM ${query} LIMIT 0`}`}`;
  if (table?.columns.length) return creating(columnList(declaredColumns(table)));

  const reads = (statement: Statement) => tablesRead([statement]).map(({ name }) => keyOf(name));
  const writes = mergesOf(plan).filter(({ statement }) => keyOf(statement.table) === keyOf(target));
  const merges = writes.flatMap(({ statement }) => (statement.kind === 'merge' ? [statement] : []));
  const readsTarget = plan.job.some(({ statement }) => reads(statement).includes(keyOf(target)));
  const isLocal = (key: string) => names.has(key) && key !== keyOf(target);
  if (definition && table?.query && reads(table).length > 0 && reads(table).every(isLocal)) {
    const query = local(definition, table.query.span);
    return creating('', query.endsWith('LIMIT 0') ? query : bracketed(query));
  }
  const whole = writes.find(({ statement }) => copiesAll(statement));
  if (whole && !readsTarget) {
    const { part, statement } = whole;
    return creating(
      '',
      statement.kind === 'merge'
        ? local(part, statement.source.span)
        : bracketed(local(part, statement.query.span)),
    );
  }
  const named = [
    ...merges.flatMap(targetColumns),
    ...writes.flatMap(({ statement }) =>
      statement.kind === 'insert' ? statement.columns.map(({ name }) => ({ name, from: name })) : [],
    ),
  ];
  const typed = named.map(({ name, from }) => ({
    name,
    type:
      batch.columns.find((column) => sameName(column.name, from) || sameName(column.name, name))?.type ??
      guessType(clues, name),
  }));
  const columns = [...(whole ? batch.columns : []), ...typed];
  return creating(
    columnList(
      columns.filter(({ name }, i) => columns.findIndex((other) => sameName(other.name, name)) === i),
    ),
  );
}

function copiesAll(statement: Merge | Insert): boolean {
  return statement.kind === 'insert'
    ? statement.columns.length === 0
    : statement.clauses.some(({ assignments }) => assignments === '*');
}

/** The target's columns that a MERGE names, each with the source's column that it is given, if it is given just that. */
function targetColumns(merge: Merge): { name: string; from: string }[] {
  const assigned = merge.clauses
    .toReversed()
    .flatMap(({ assignments }) => (assignments === '*' ? [] : assignments));
  const read = partsOf([merge.on, merge.clauses], 'column').filter(
    ({ parts }) => parts.length > 1 && sameName(parts[0] ?? '', merge.alias?.name ?? ''),
  );
  return [
    ...assigned.map(({ column, value }) => ({
      name: lastName(column),
      from: value.kind === 'column' ? lastName(value) : '',
    })),
    ...read.map(({ parts }) => ({ name: parts[1] ?? '', from: '' })),
  ];
}
