import { HeadpondError } from '../../../core/errors.ts';
import { findField, hasName, sameName } from '../../../core/schema.ts';
import { isNumeric, type Schema } from '../../../core/types.ts';
import { asText } from '../../../results/as-text.ts';
import { quoteString } from '../../../sql/syntax/names.ts';
import { parseExpression } from '../../../sql/syntax/parse.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import type { Expectation, Expression, Merge } from '../../../sql/syntax/tree.ts';
import { conjunctsOf, lastName, partsOf } from '../../../sql/syntax/walk.ts';
import { isOperationName, operationOf, SPELLINGS } from '../../preview/operations.ts';
import { LSN } from '../../simulate/subject.ts';
import { isSpelled } from '../evidence.ts';
import { LOG_NAME, RANK_NAME } from '../tiebreak.ts';
import type { Leaf } from './leaves.ts';
import { isTargets, judgedMerges, Lineage, readsTarget } from './lineage.ts';
import { batchLabel, isSimulated, type Subject } from './subject.ts';

/** An EXPECT clause, and the text that its spans point into. */
export interface Expected extends Expectation {
  readonly text: string;
}

/** What the events mean: as EXPECT says, and otherwise as the job and the columns' names suggest. */
export interface Meaning {
  readonly lineage: Lineage;
  readonly key: readonly KeyPart[];
  /** Spark SQL over the events. Undefined where nothing marks a delete. */
  readonly deleteWhen: string | undefined;
  readonly statesDeletes: boolean;
  /** The column that spells the operation. */
  readonly operation: Leaf | undefined;
  /** Its values in the user's events. */
  readonly spellings: readonly (string | null)[];
  /** Oldest first. Empty where nothing orders the events. */
  readonly order: readonly OrderPart[];
  /** Whether `order` is known to be the true one. Otherwise only a result that depends on the delivery is wrong. */
  readonly statesOrder: boolean;
  /** What the job itself compares or sorts by. */
  readonly sortedBy: readonly Leaf[];
  /** `_batch` and `_position`, where they only record arrival. */
  readonly arrival: readonly Leaf[];
}

export interface KeyPart {
  /** In the judged table. */
  readonly column: string;
  readonly leaves: readonly Leaf[];
}

export interface OrderPart {
  /** Spark SQL over the events. */
  readonly text: string;
  readonly descending: boolean;
  /** It says nothing of when an event happened, and only makes a tie fall the same way each time. */
  readonly breaksTies?: boolean;
  readonly leaves: readonly Leaf[];
}

const MOST_SPELLINGS = 50;

export function isTime({ name, type }: Leaf): boolean {
  if (type.kind.startsWith('timestamp') || type.kind === 'date') return true;
  return (isNumeric(type) || type.kind === 'string') && /(^|_)(ts|time|at|ts_[mun]s|timestamp)$/i.test(name);
}

export function isLogPosition({ name, type }: Leaf): boolean {
  return LOG_NAME.test(name) && (isNumeric(type) || type.kind === 'string');
}

export async function readMeaning(subject: Subject, expect?: Expected): Promise<Meaning> {
  const lineage = new Lineage(subject);
  const named = lineage.leaves.filter((leaf) => !leaf.isStruct && isOperationName(leaf.name));
  const operation = named.toSorted((a, b) => a.path.length - b.path.length)[0];
  const spellings = operation ? await spellingsOf(subject, operation) : [];
  const key = keyOf(subject, lineage, expect);
  const stated = statedOrder(subject, lineage, expect);
  const arrival = findField(subject.rows.schema, '_batch')
    ? lineage.leaves.filter(
        (leaf) =>
          /^_(batch|position)$/.test(leaf.text) && !stated?.some(({ leaves }) => leaves.includes(leaf)),
      )
    : [];

  const taken = [operation, ...arrival, ...key.flatMap(({ leaves }) => leaves)];
  const free = lineage.leaves.filter((leaf) => !leaf.isStruct && !taken.includes(leaf));
  const sortedBy = sortingOf(subject, lineage).filter((leaf) => free.includes(leaf));
  const deleteWhen = expect?.deleteWhen
    ? textOf(expect.text, expect.deleteWhen)
    : (jobsDeletes(subject, lineage, sortedBy) ?? spelledDeletes(subject, lineage, operation, spellings));
  return {
    lineage,
    key,
    deleteWhen,
    statesDeletes: expect?.deleteWhen !== undefined,
    operation,
    spellings,
    order: stated ?? likelyOrder(subject, sortedBy, free),
    statesOrder: stated !== undefined,
    sortedBy,
    arrival,
  };
}

/** A partition column in ON is only there to skip files, if the user's events show a row moving from one to another. */
export async function withoutMovingPartitions(subject: Subject, meaning: Meaning): Promise<Meaning> {
  const { key, operation } = meaning;
  const moving = key.filter(({ column }) => hasName(subject.judged.definition.partitionBy, column));
  const rest = key.filter((part) => !moving.includes(part));
  if (moving.length === 0 || rest.length === 0 || subject.body.kind === 'apply-changes') return meaning;
  const isInsert = operation ? isSpelled(`CAST(${operation.sql} AS VARCHAR)`, SPELLINGS.insert) : 'false';
  const moved = await subject.context.job.duck.rows(`
    SELECT 1 FROM (${subject.rows.sql}) GROUP BY ${rest.map(keySql).join(', ')}
    HAVING count(DISTINCT [${moving.map(keySql).join(', ')}]) > greatest(count(*) FILTER (${isInsert}), 1) LIMIT 1`);
  return moved.length > 0 ? { ...meaning, key: rest } : meaning;
}

/** DuckDB SQL for a key's part as text, over the events' own columns. */
export function keySql({ leaves }: KeyPart): string {
  return `coalesce(${leaves.map(({ sql, type }) => asText(sql, type, 'shown')).join(', ')})`;
}

async function spellingsOf({ context, rows }: Subject, { sql }: Leaf) {
  const found = await context.job.duck.rows<{ spelling: string | null }>(`
    SELECT CAST(${sql} AS VARCHAR) AS spelling FROM (${rows.sql}) GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ${MOST_SPELLINGS}`);
  return found.map(({ spelling }) => spelling);
}

function keyOf(subject: Subject, lineage: Lineage, expect: Expected | undefined): KeyPart[] {
  const { body, judged } = subject;
  const { schema } = judged.definition;
  const merge = judgedMerges(subject).at(-1);
  const matched = merge ? equalitiesOf(merge, lineage) : [];
  const byName = (name: string): KeyPart => {
    const own = matched.find(({ column }) => sameName(column, name));
    if (own) return own;
    const leaves = lineage.originsOfStored(name);
    const holds = (column: string) => lineage.originsOfStored(column).some((leaf) => leaves.includes(leaf));
    return {
      column: (findField(schema, name) ?? schema.find((field) => holds(field.name)))?.name ?? name,
      leaves,
    };
  };
  const names =
    expect?.keys?.map(({ name }) => name) ??
    (body.kind === 'apply-changes' ? body.keys.columns.map(({ name }) => name) : judged.snapshot?.key) ??
    [];
  const key =
    names.length > 0 ? names.map(byName) : matched.length > 0 ? matched : partitionedBy(subject).map(byName);
  if (key.length === 0) {
    throw new HeadpondError('invalid', 'Nothing in the job says what identifies a row.', {
      hint: 'Add EXPECT KEYS (column) after it.',
    });
  }
  const lost = key.find(({ leaves }) => leaves.length === 0 || leaves.some(({ isStruct }) => isStruct));
  if (!lost) return key.flatMap((part) => naturalParts(part, schema));
  throw new HeadpondError(
    'unsupported',
    `The key ${lost.column} is not a plain column of ${batchLabel(subject)}.`,
    {
      hint: 'Check its spelling. If the job unpacks it from something else, do that in a view, and let the job read the view.',
    },
  );
}

/** A key that is a hash or a join of stored columns is as good as those columns, which can be read back. */
function naturalParts(part: KeyPart, schema: Schema): KeyPart[] {
  const columns = part.leaves.map(({ name }) => findField(schema, name)?.name);
  if (columns.some((name) => name === undefined || sameName(name, part.column))) return [part];
  return [...new Set(columns)].map((column = '') => ({
    column,
    leaves: part.leaves.filter(({ name }) => sameName(name, column)),
  }));
}

/** Reads `t.column = something of the source's`, either way round. */
export function equalityOf(merge: Merge, condition: Expression) {
  if (condition.kind !== 'binary' || !['=', '<=>'].includes(condition.operator)) return undefined;
  const stored = (side: Expression) => partsOf(side, 'column').find((part) => isTargets(merge, part));
  const [left, right] = [stored(condition.left), stored(condition.right)];
  const column = left && right ? undefined : (left ?? right);
  return column && { column: lastName(column), value: left ? condition.right : condition.left };
}

function equalitiesOf(merge: Merge, lineage: Lineage): KeyPart[] {
  return conjunctsOf(merge.on).flatMap((condition) => {
    const found = equalityOf(merge, condition);
    const isConstant = partsOf(found?.value, 'column').length === 0;
    return !found || isConstant ? [] : [{ column: found.column, leaves: lineage.origins(found.value) }];
  });
}

/** A job that deletes and inserts, or rewrites its table, shows its key in a window or in `key IN (SELECT …)`. */
function partitionedBy({ body }: Subject): string[] {
  const lists = partsOf(body).map((part) => {
    if (part.kind === 'call') return part.over?.partitionBy ?? [];
    return part.kind === 'in-query' ? partsOf(part.operand) : [];
  });
  const names = lists.map((list) => list.flatMap((part) => (part.kind === 'column' ? [lastName(part)] : [])));
  return names.find(({ length }) => length > 0) ?? [];
}

function statedOrder(
  subject: Subject,
  lineage: Lineage,
  expect: Expected | undefined,
): OrderPart[] | undefined {
  if (expect && expect.orderBy.length > 0) {
    return expect.orderBy.map(({ expression, descending }) => ({
      text: textOf(expect.text, expression),
      descending,
      leaves: directLeaves(lineage, expression),
    }));
  }
  const lsn = lineage.leafOf({ parts: [LSN.name] });
  return lsn && isSimulated(subject) ? [plainPart(lsn)] : undefined;
}

/** The leaves of an expression that is already over the events' own columns. */
export function directLeaves(lineage: Lineage, expression: Expression | string | undefined): Leaf[] {
  const tree = typeof expression === 'string' ? parseExpression(expression) : expression;
  return [...new Set(partsOf(tree, 'column').flatMap((column) => lineage.leafOf(column) ?? []))];
}

function plainPart(leaf: Leaf): OrderPart {
  return { text: leaf.text, descending: false, leaves: [leaf] };
}

function sortingOf({ body, judged }: Subject, lineage: Lineage): Leaf[] {
  const hasColumn = (side: Expression) => partsOf(side, 'column').length > 0;
  const picked = partsOf(body).flatMap((part): unknown[] => {
    if (part.kind === 'apply-changes') return [part.sequenceBy?.expressions];
    if (part.kind === 'select') return part.windows.map(({ spec }) => spec.orderBy);
    if (part.kind !== 'call') return [];
    const [first, second] = part.args;
    if (part.name === 'max' && first?.kind === 'row') return [first.items[0]];
    return [part.over?.orderBy, part.name === 'max_by' && second];
  });
  const compared = partsOf(body, 'binary').filter(
    ({ operator, left, right }) => /^[<>]=?$/.test(operator) && hasColumn(left) && hasColumn(right),
  );
  const stored = (judged.snapshot?.ordering ?? []).flatMap((name) => lineage.originsOfStored(name));
  return [...new Set([...lineage.origins(picked), ...stored, ...lineage.origins(compared)])];
}

function likelyOrder({ body }: Subject, sortedBy: readonly Leaf[], free: readonly Leaf[]): OrderPart[] {
  const position = free.find(isLogPosition);
  const own = sortedBy.filter(({ name }) => sortedBy.length === 1 || !RANK_NAME.test(name));
  if (own.length === 0) {
    const likeliest = position ?? free.find((leaf) => isTime(leaf) && !/^creat/i.test(leaf.name));
    return likeliest ? [plainPart(likeliest)] : [];
  }
  // Two changes can share a time, and a log position beside it shows which came last.
  const isCoarse = position && body.kind !== 'apply-changes' && own.every(isTime) && !own.includes(position);
  return [...own, ...(isCoarse ? [position] : [])].map(plainPart);
}

/** What the job's DELETE clauses ask of the event alone. */
function jobsDeletes(subject: Subject, lineage: Lineage, sortedBy: readonly Leaf[]): string | undefined {
  const { body } = subject;
  if (body.kind === 'apply-changes') return body.deleteWhen && lineage.overBatch(body.deleteWhen.condition);
  const conditions = judgedMerges(subject).flatMap((write) => {
    const isOwn = (condition: Expression) =>
      !readsTarget(write, condition) && !lineage.reads(condition).some((leaf) => sortedBy.includes(leaf));
    return write.clauses.flatMap(({ when, action, condition }) => {
      const own = when === 'matched' && action === 'delete' ? conjunctsOf(condition).filter(isOwn) : [];
      return own.flatMap((part) => lineage.overBatch(part) ?? []).join(' AND ') || [];
    });
  });
  return [...new Set(conditions)].join(' OR ') || undefined;
}

function spelledDeletes(
  subject: Subject,
  lineage: Lineage,
  operation: Leaf | undefined,
  seen: readonly (string | null)[],
) {
  const isDelete = (spelling: string | null): spelling is string => operationOf(spelling) === 'delete';
  const tests = operation
    ? testsOf(subject.body, lineage, operation).filter(({ literals }) => literals.some(isDelete))
    : [];
  // The job's own spelling comes first, so that a delete that is spelled otherwise shows up as one that it misses.
  const operand = (tests[0] && lineage.overBatch(tests[0].operand)) ?? operation?.text;
  const spelled = [
    ...new Set((tests.length > 0 ? tests.flatMap(({ literals }) => literals) : seen).filter(isDelete)),
  ].map(quoteString);
  if (spelled.length > 0)
    return `${operand} ${spelled.length === 1 ? `= ${spelled.join()}` : `IN (${spelled.join(', ')})`}`;
  const flag = lineage.leaves.find(
    ({ name, isStruct }) => !isStruct && /(^|_)(is)?deleted(_at|_flag)?$/i.test(name),
  );
  if (flag?.type.kind === 'boolean') return flag.text;
  if (flag && isTime(flag)) return `${flag.text} IS NOT NULL`;
  return flag && (isNumeric(flag.type) ? `${flag.text} = 1` : `${flag.text} = 'true'`);
}

/** The constants that a piece of syntax tests a leaf against. */
export function literalsFor(tree: unknown, lineage: Lineage, leaf: Leaf): string[] {
  return testsOf(tree, lineage, leaf).flatMap(({ literals }) => literals);
}

function testsOf(tree: unknown, lineage: Lineage, leaf: Leaf): { operand: Expression; literals: string[] }[] {
  const tests = partsOf(tree).flatMap((part): (readonly Expression[])[] => {
    if (part.kind === 'binary' && ['=', '<>', '<=>'].includes(part.operator))
      return [[part.left, part.right]];
    if (part.kind === 'in-list') return [[part.operand, ...part.values]];
    if (part.kind === 'like') return [[part.operand, ...part.patterns]];
    return part.kind === 'case' && part.operand
      ? [[part.operand, ...part.branches.map(({ when }) => when)]]
      : [];
  });
  return tests.flatMap((sides) => {
    const operand = sides.find((side) => lineage.origins(side).includes(leaf));
    const literals = sides.flatMap((side) =>
      side.kind === 'literal' && side.type.kind !== 'void' ? [side.text] : [],
    );
    return operand ? [{ operand, literals }] : [];
  });
}
