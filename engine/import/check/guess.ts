import { hasName, sameName } from '../../core/schema.ts';
import type { EventColumn, EventTable } from '../../lab/notebook/events.ts';
import { isOperationName, operationOf } from '../../lab/preview/operations.ts';
import { typeText } from '../../sql/metadata.ts';
import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import type { Expression, Query, Statement } from '../../sql/syntax/tree.ts';
import { lastName, partsOf } from '../../sql/syntax/walk.ts';
import { bareFunction } from '../../sql/translate/functions/table.ts';

/* A pasted job seldom says what its events look like. These go by how its SQL uses them, and the user can correct them. */

const unique = (names: readonly string[]) =>
  names.filter((name, i) => names.findIndex((other) => sameName(name, other)) === i);
const namesIn = (tree: unknown) =>
  partsOf(tree, 'column').flatMap((column) => (bareFunction(column) ? [] : column.parts.slice(-1)));

const ORDERS = /(^|_)(seq\w*|lsn|version|offset|scn|ts|ts_ms|position)$/i;
const TIMES = /(_at|time|timestamp|_dt|updated|modified)$/i;
const DELETED = /(^|_)(is_?)?deleted$/i;

export interface Clues {
  readonly statements: readonly Statement[];
  /** The columns that a table's properties name. */
  readonly key: readonly string[];
  readonly ordering: readonly string[];
  readonly partitions: readonly string[];
  /** The target's columns, if the script defines them. */
  readonly declared: readonly EventColumn[];
}

const merges = ({ statements }: Clues) => partsOf(statements, 'merge');

export function keysOf(clues: Clues): string[] {
  return unique([...clues.key, ...merges(clues).flatMap(({ on }) => namesIn(on))]);
}

/** The constants that the job compares a column with. */
function constantsOf({ statements }: Clues, name: string) {
  const isColumn = (part: Expression | undefined) =>
    part &&
    namesIn(part).length === 1 &&
    sameName(namesIn(part).join(), name) &&
    (part.kind === 'column' || (part.kind === 'call' && /^(upp|low)er$/.test(part.name)));
  const compared = partsOf(statements).flatMap((part): readonly Expression[] => {
    if (part.kind === 'binary')
      return isColumn(part.left) ? [part.right] : isColumn(part.right) ? [part.left] : [];
    if (part.kind === 'case') return isColumn(part.operand) ? part.branches.map(({ when }) => when) : [];
    return part.kind === 'in-list' && isColumn(part.operand) ? part.values : [];
  });
  return compared.flatMap((part) => (part.kind === 'literal' && part.type.kind !== 'void' ? [part] : []));
}

export function guessType(clues: Clues, name: string): string {
  const declared = clues.declared.find((column) => sameName(column.name, name));
  if (declared) return declared.type;
  const [constant] = constantsOf(clues, name);
  if (TIMES.test(name) && constant?.type.kind !== 'integer') return 'TIMESTAMP';
  if (/(^|_)(date|day)$/i.test(name)) return 'DATE';
  if (constant) return typeText(constant.type);
  if (DELETED.test(name) || /^(is_|current$|active$)/i.test(name)) return 'BOOLEAN';
  if (/(amount|price|total|balance)$/i.test(name)) return 'DOUBLE';
  return ORDERS.test(name) || /(^|_)(id|qty|quantity|count)$/i.test(name) || clues.ordering.includes(name)
    ? 'BIGINT'
    : 'STRING';
}

/** The columns that the job reads and does not make. `own` are the aliases of the relation, and `foreign` those of others. */
export function guessColumns(
  clues: Clues,
  own: readonly string[],
  foreign: readonly string[],
  isBatch: boolean,
): EventColumn[] {
  const parts = partsOf(clues.statements);
  const made = partsOf(clues.statements, 'select')
    .flatMap(({ items }) => items)
    .flatMap(({ alias, expression }) =>
      alias && !hasName(namesIn(expression), alias.name) ? [alias.name] : [],
    );
  const aliases = parts.flatMap((part) =>
    'alias' in part && part.alias
      ? [typeof part.alias.name === 'string' ? part.alias.name : part.alias.name.name]
      : [],
  );
  const relations = [
    ...aliases,
    ...own,
    ...foreign,
    ...partsOf(clues.statements, 'table').map(({ name }) => lastName(name)),
    ...merges(clues).map(({ table }) => lastName(table)),
  ];
  const among = (list: readonly string[], name = '') => hasName(list, name);
  const copiesAll = merges(clues).every(({ clauses }) =>
    clauses.some(({ assignments }) => assignments === '*'),
  );

  const paths = partsOf(clues.statements, 'column').flatMap((column) => {
    const isQualified = column.parts.length > 1 && among(relations, column.parts[0]);
    const isOwn = isQualified && among(own, column.parts[0]);
    if (
      bareFunction(column) ||
      (!isBatch && !isOwn) ||
      (isQualified && !isOwn && among(foreign, column.parts[0]))
    )
      return [];
    return [isQualified ? column.parts.slice(1) : column.parts];
  });
  const listed = parts.flatMap((part) =>
    part.kind === 'join'
      ? (part.using ?? []).map(({ name }) => name)
      : part.kind === 'star' && isBatch
        ? part.except.map(({ parts: names }) => names.join())
        : [],
  );
  const copied = copiesAll ? clues.declared.map(({ name }) => name) : [];
  const fromTable = isBatch ? [...copied, ...clues.key, ...clues.ordering, ...clues.partitions] : [];
  const names = unique([...fromTable, ...listed, ...paths.map(([name = '']) => name)]).filter(
    (name) => !among(made, name),
  );
  const typeOf = (name: string) => {
    const members = unique(
      paths.flatMap(([first = '', member]) => (member && sameName(first, name) ? [member] : [])),
    );
    return members.length > 0
      ? `STRUCT<${members.map((member) => `${quoteName(member)}: ${guessType(clues, member)}`).join(', ')}>`
      : guessType(clues, name);
  };
  const columns = names.map((name) => ({ name, type: typeOf(name) }));
  // An update shows only in a column that is neither key nor order.
  const hasData = columns.some(
    ({ name, type }) =>
      type === 'STRING' && !isOperationName(name) && !among([...keysOf(clues), ...clues.partitions], name),
  );
  return isBatch && copiesAll && !hasData && copied.length === 0
    ? [...columns, { name: 'payload', type: 'STRING' }]
    : columns;
}

const OPERATIONS = [
  ['I', 'U', 'D'],
  ['c', 'u', 'd'],
  ['insert', 'update', 'delete'],
  ['INSERT', 'UPDATE', 'DELETE'],
  ['insert', 'update_postimage', 'delete'],
];

/** The column that says what each event is, with its values for an insert, an update and a delete. */
function operationsOf(clues: Clues, { columns, batches }: EventTable) {
  for (const [i, { name, type }] of columns.entries()) {
    if (DELETED.test(name) && type === 'BOOLEAN')
      return { name, values: ['false', 'false', 'true'], deletes: quoteName(name) };
    const seen = [
      ...constantsOf(clues, name).map(({ text }) => text),
      ...batches.flat().flatMap((row) => row[i] ?? []),
    ];
    const spelled = (operation: string) => seen.find((value) => operationOf(value) === operation);
    const deletes = spelled('delete');
    if (
      type !== 'STRING' ||
      !(isOperationName(name) || (deletes && /op|type|action|event|change|flag/i.test(name)))
    )
      continue;
    const usual =
      OPERATIONS.find((values) => seen.every((value) => values.includes(value))) ??
      OPERATIONS.find((values) => values.includes(deletes ?? '')) ??
      [];
    const values = [
      spelled('insert') ?? usual[0] ?? 'I',
      spelled('update') ?? usual[1] ?? 'U',
      ...(deletes ? [deletes] : []),
    ];
    return { name, values, deletes: deletes && `${quoteName(name)} = ${quoteString(deletes)}` };
  }
  return undefined;
}

/** An insert, an update and a delete of one key, each in a batch of its own. */
export function sampleOf(clues: Clues, columns: readonly EventColumn[], isBatch: boolean): EventTable {
  const operations = operationsOf(clues, { columns, batches: [] });
  const fixed = [...keysOf(clues), ...clues.partitions];
  const valueOf = ({ name, type }: EventColumn, step: number): string | null => {
    if (name === operations?.name) return operations.values[step] ?? null;
    const n = hasName(fixed, name) ? 1 : step + 1;
    if (/^timestamp/i.test(type)) return `2026-03-02 09:0${n}:00`;
    if (/^date$/i.test(type)) return `2026-03-0${n}`;
    if (/^boolean$/i.test(type)) return 'false';
    if (/^string$/i.test(type))
      return TIMES.test(name) || ORDERS.test(name)
        ? `2026-03-02 09:0${n}:00`
        : (constantsOf(clues, name)[0]?.text ?? 'abc'.charAt(n - 1));
    return type.includes('<') ? null : String(n);
  };
  const length = isBatch ? (operations?.values.length ?? 2) : 1;
  return {
    columns,
    batches: Array.from({ length }, (_, step) => [columns.map((column) => valueOf(column, step))]),
  };
}

/** What the events seem to mean, as CHECK's EXPECT clause. */
export function guessExpectation(clues: Clues, events: EventTable): string | undefined {
  const own = (names: readonly string[]) =>
    unique(names).filter(
      (name) => events.columns.some((column) => sameName(column.name, name)) && !hasName(keysOf(clues), name),
    );
  const windows = partsOf(clues.statements, 'call').map(({ over }) => own(namesIn(over?.orderBy)));
  const conditions = merges(clues).flatMap(({ clauses }) => clauses.map(({ condition }) => condition));
  const guards = partsOf(conditions, 'binary').filter(({ operator }) => /^[<>]=?$/.test(operator));
  const likely = events.columns
    .map(({ name }) => name)
    .filter((name) => ORDERS.test(name) || TIMES.test(name));
  const candidates = [
    ...windows,
    own(clues.ordering),
    own(namesIn(guards)).slice(0, 1),
    own(likely).slice(0, 1),
  ];
  const order = candidates.find((names) => names.length > 0);
  const deletes = operationsOf(clues, events)?.deletes;
  return (
    order &&
    `EXPECT ${deletes ? `APPLY AS DELETE WHEN ${deletes} ` : ''}ORDER BY ${order.map(quoteName).join(', ')}`
  );
}

/** The rows of `SELECT * FROM VALUES … AS t(a, b)`, if they are all plain constants. */
export function literalEvents({ body }: Query): EventTable | undefined {
  const from =
    body.kind === 'select' && body.items[0]?.expression.kind === 'star' && !body.where
      ? body.from
      : undefined;
  if (from?.kind !== 'derived' || from.query.body.kind !== 'values' || !from.alias?.columns.length)
    return undefined;
  const cellOf = (cell: Expression) => {
    const inner = cell.kind === 'cast' ? cell.operand : cell;
    if (inner.kind !== 'literal') return undefined;
    return {
      text: inner.type.kind === 'void' ? null : inner.text,
      type: cell.kind === 'cast' ? cell.type : inner.type,
    };
  };
  const rows = from.query.body.rows.map((row) => row.map(cellOf));
  if (rows.flat().includes(undefined)) return undefined;
  const typeAt = (i: number) => rows.map((row) => row[i]?.type).find((type) => type?.kind !== 'void');
  return {
    columns: from.alias.columns.map(({ name }, i) => ({
      name,
      type: typeText(typeAt(i) ?? { kind: 'string' }),
    })),
    batches: [rows.map((row) => row.map((cell) => cell?.text ?? null))],
  };
}
