import { textMetadata } from '../../../core/fields.ts';
import { findField } from '../../../core/schema.ts';
import { isIntegral } from '../../../core/types.ts';
import { GENERATED } from '../../../sql/metadata.ts';
import { parseExpression } from '../../../sql/syntax/parse.ts';
import type { Expression, Merge } from '../../../sql/syntax/tree.ts';
import { lastName, type Part, partsOf } from '../../../sql/syntax/walk.ts';
import { RANK_NAME } from '../tiebreak.ts';
import type { Leaf } from './leaves.ts';
import { isTargets, judgedMerges, judgedWrites, readsTarget } from './lineage.ts';
import { isLogPosition, isTime, literalsFor, type Meaning } from './meaning.ts';
import { lookups, type Subject } from './subject.ts';
import type { Templates } from './templates.ts';
import { stepped } from './values.ts';
import { looksAcrossRows } from './views.ts';

/** What each leaf does over a made-up history. A leaf in none of these keeps the template's value. */
export interface Roles {
  /** They grow from each event to the next. */
  readonly clocks: readonly Leaf[];
  /** The clocks that two events may share, since a later part of the order tells them apart. */
  readonly tying: readonly Leaf[];
  /** The clocks that may fall back when an earlier part of the order grows, as a position does in a new log file. */
  readonly restarting: readonly Leaf[];
  /** They decide the row's partition. */
  readonly places: readonly Leaf[];
  /** They go up and down, so that the greatest value is not always the newest. */
  readonly payload: readonly Leaf[];
  /** Those of `payload` that the user's updates leave null, or that the job expects to be. */
  readonly nullable: readonly Leaf[];
  /** The clocks that a MERGE bounds or computes with, so that it may matter how far apart two events are. */
  readonly measured: readonly Leaf[];
  /** The values that WHEN MATCHED looks for in an event, and that the sample lacks. */
  readonly branches: readonly { readonly leaf: Leaf; readonly value: string }[];
  /** They are stored, and yet never vary: the job filters by them or never updates them, or their type has no rule. */
  readonly held: readonly Leaf[];
}

/** Each one adds more deliveries than all the plain histories have. */
const MOST_BRANCHES = 3;

export function rolesOf(subject: Subject, meaning: Meaning, templates: Templates): Roles {
  const { lineage, order, sortedBy, statesOrder, key, arrival } = meaning;
  const taken = [...key.flatMap(({ leaves }) => leaves), ...arrival, ...templates.marks];
  const free = lineage.leaves.filter((leaf) => {
    const sample = templates.update[leaf.index];
    return (
      !leaf.isStruct && !taken.includes(leaf) && sample != null && stepped(sample, leaf.type, 1) !== undefined
    );
  });
  const isFree = (leaf: Leaf) => free.includes(leaf);
  const ordering = order.flatMap(({ leaves }) => leaves).filter(isFree);
  const weights = free.filter(
    (leaf) =>
      RANK_NAME.test(leaf.name) &&
      ordering[0] !== leaf &&
      templates.insert[leaf.index] !== templates.update[leaf.index],
  );
  // A rule's sequence has already been compared with the true order, on the user's events.
  const follows = (leaf: Leaf) =>
    isTime(leaf) || isLogPosition(leaf) || subject.body.kind === 'apply-changes';
  const others = sortedBy.filter((leaf) => isFree(leaf) && !ordering.includes(leaf) && follows(leaf));
  const clocks = [...new Set([...ordering, ...others])].filter((leaf) => !weights.includes(leaf));
  const leading = order.slice(0, -1).flatMap(({ leaves }) => leaves);
  const tying = clocks.filter((leaf) =>
    leading.includes(leaf)
      ? statesOrder || !isLogPosition(leaf)
      : others.includes(leaf) && isTime(leaf) && !isLogPosition(leaf),
  );
  const later = statesOrder ? order.slice(1).flatMap(({ leaves }) => leaves) : [];
  const restarting = clocks.filter(
    (leaf) => later.includes(leaf) && !isTime(leaf) && !/lsn|scn|offset/i.test(leaf.name),
  );

  const rest = free.filter((leaf) => !clocks.includes(leaf) && !weights.includes(leaf));
  const steering = steeringLeaves(subject, meaning);
  const updated = updatedLeaves(subject, meaning);
  const partitioning = partitionLeaves(subject, meaning);
  // A format that finds a record within its partition meets a move even where the job does not update the column.
  const mayMove = (leaf: Leaf) =>
    partitioning.includes(leaf) && subject.judged.format.globalIndex !== undefined;
  const held = rest.filter(
    (leaf) =>
      steering.includes(leaf) ||
      /^creat/i.test(leaf.name) ||
      (updated && !updated.includes(leaf) && !mayMove(leaf)),
  );
  const places = partitioning.filter(
    (leaf) => clocks.includes(leaf) || (rest.includes(leaf) && !held.includes(leaf)),
  );
  const payload = rest.filter((leaf) => !held.includes(leaf) && !places.includes(leaf));

  const stored = subject.judged.definition.schema.flatMap(({ name }) => lineage.originsOfStored(name));
  const isStored = (leaf: Leaf) => stored.some((whole) => isWithin(leaf, whole));
  const expected = expectedNulls(subject, meaning);
  const nullable = payload.filter(
    (leaf) =>
      isStored(leaf) &&
      (expected.includes(leaf) || templates.upserts.some((row) => row[leaf.index] === null)),
  );
  const varied = [...taken, ...clocks, ...weights, ...places, ...payload];
  return {
    clocks,
    tying,
    restarting,
    places,
    payload,
    nullable,
    measured: measuredLeaves(subject, meaning).filter((leaf) => clocks.includes(leaf)),
    branches: branchesOf(
      subject,
      meaning,
      held.filter((leaf) => !partitioning.includes(leaf)),
    )
      .filter(({ leaf, value }) => value !== templates.update[leaf.index])
      .slice(0, MOST_BRANCHES),
    held: lineage.leaves.filter((leaf) => !leaf.isStruct && isStored(leaf) && !varied.includes(leaf)),
  };
}

function isWithin(leaf: Leaf, whole: Leaf): boolean {
  return whole.path.every((name, i) => leaf.path[i] === name);
}

function partitionLeaves({ judged: { definition } }: Subject, { lineage }: Meaning): Leaf[] {
  const leaves = definition.partitionBy.flatMap((name) => {
    const column = findField(definition.schema, name);
    const generated = column && textMetadata(column, GENERATED);
    const inputs = generated ? partsOf(parseExpression(generated), 'column').map(lastName) : [name];
    return inputs.flatMap((input) => lineage.originsOfStored(input));
  });
  return [...new Set(leaves)];
}

/** Another value in one of these could be filtered out, find no row to join, or break a constraint. */
function steeringLeaves(subject: Subject, { lineage }: Meaning): Leaf[] {
  const { body, judged } = subject;
  const { constraintPrefix } = judged.format.dialect;
  const constraints = Object.entries(judged.definition.properties)
    .filter(([name]) => constraintPrefix && name.startsWith(constraintPrefix))
    .map(([, condition]) => parseExpression(condition));
  const joins = partsOf(lookups(subject).length > 0 ? body : []).flatMap((part): unknown[] => {
    if (part.kind === 'in-query') return [part.operand];
    return part.kind === 'join'
      ? [part.on, part.using?.map(({ name }) => ({ kind: 'column', parts: [name] }))]
      : [];
  });
  const conditions = partsOf(body).flatMap((part): unknown[] => {
    if (part.kind === 'select') return [part.where, part.having];
    if (part.kind === 'merge') return [part.on, part.clauses.map(({ condition }) => condition)];
    return part.kind === 'apply-changes' ? [part.where, part.truncateWhen] : [];
  });
  const flags = lineage.reads(conditions).filter(({ type }) => type.kind === 'boolean');
  const bounded = partsOf(conditions).filter(
    (part) =>
      part.kind === 'between' ||
      (part.kind === 'binary' &&
        /^[<>]=?$/.test(part.operator) &&
        [part.left.kind, part.right.kind].includes('literal')),
  );
  const tested = lineage.leaves.filter((leaf) => literalsFor(conditions, lineage, leaf).length > 0);
  return [...tested, ...flags, ...lineage.origins([constraints, joins, bounded])];
}

function measuredLeaves(subject: Subject, { lineage }: Meaning): Leaf[] {
  const measures = judgedMerges(subject).flatMap(({ on, clauses }) => [
    on,
    ...partsOf(clauses.map(({ condition }) => condition)).filter(
      (part) =>
        part.kind === 'cast' ||
        (part.kind === 'call' && part.name !== 'coalesce') ||
        (part.kind === 'binary' && /^[-+]$/.test(part.operator)),
    ),
  ]);
  return lineage.reads(measures);
}

function matchedConditions({ clauses }: Merge): Expression[] {
  return clauses.flatMap(({ when, condition }) => (when === 'matched' && condition ? [condition] : []));
}

/** The parts of ON and WHEN MATCHED that have a column of the target as an operand. */
export function testsOfStoredRow(subject: Subject): Part[] {
  return judgedMerges(subject).flatMap((merge) =>
    partsOf([merge.on, matchedConditions(merge)]).filter((part) =>
      Object.values(part).some((operand) => operand && isTargets(merge, operand as Part)),
    ),
  );
}

/** A job that keeps the stored value in place of a null expects such nulls, whether or not the sample has one. */
function expectedNulls(subject: Subject, { lineage }: Meaning): readonly Leaf[] {
  const { body } = subject;
  if (body.kind === 'apply-changes')
    return body.ignoreNullUpdates && looksAcrossRows(body) ? lineage.leaves : [];
  const tested = judgedMerges(subject).flatMap((merge) => {
    const values = merge.clauses.flatMap(({ assignments }) => (assignments === '*' ? [] : assignments));
    const keeping = values.filter(({ value }) => readsTarget(merge, value));
    return partsOf(keeping, 'call', 'is')
      .flatMap((part) =>
        part.kind === 'is'
          ? part.operand
          : /^(coalesce|nvl2?|ifnull|is(not)?null)$/.test(part.name)
            ? part.args.slice(0, 1)
            : [],
      )
      .filter((operand) => !readsTarget(merge, operand));
  });
  return lineage.origins(tested);
}

/** A value that is also filtered by, or looked for in the stored row, is part of what the job means, as a final state is. */
function branchesOf(subject: Subject, { lineage }: Meaning, leaves: readonly Leaf[]): Roles['branches'] {
  const conditions = judgedMerges(subject).flatMap(matchedConditions);
  const stored = testsOfStoredRow(subject);
  return leaves.flatMap((leaf) => {
    const valuesIn = (tree: unknown) => literalsFor(tree, lineage, leaf);
    const values = valuesIn(conditions);
    if (valuesIn(stored).length > 0 || valuesIn(subject.body).length > values.length) return [];
    return [...new Set(values)]
      .filter((value) => leaf.type.kind === 'string' || (isIntegral(leaf.type) && /^\d{1,2}$/.test(value)))
      .map((value) => ({ leaf, value: value.replaceAll('%', '') }));
  });
}

/** Undefined unless the job is made of MERGEs that name the columns that they update. */
export function updatedLeaves(subject: Subject, { lineage }: Meaning): Leaf[] | undefined {
  const writes = judgedWrites(subject);
  const clauses = judgedMerges(subject).flatMap((merge) => merge.clauses);
  const updates = clauses.filter(({ action }) => action === 'update').map(({ assignments }) => assignments);
  if (updates.length === 0 || updates.includes('*') || writes.some(({ kind }) => kind !== 'merge'))
    return undefined;
  const conditions = clauses.map(({ condition }) => condition);
  const read = lineage.reads([updates, conditions]);
  return lineage.leaves.filter((leaf) => read.some((whole) => isWithin(leaf, whole)));
}
