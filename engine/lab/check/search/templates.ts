import { HeadpondError } from '../../../core/errors.ts';
import { field, isNumeric } from '../../../core/types.ts';
import { parseExpression } from '../../../sql/syntax/parse.ts';
import { conjunctsOf, partsOf } from '../../../sql/syntax/walk.ts';
import { translateCondition } from '../../../sql/translate/index.ts';
import { textRows } from '../../../results/text.ts';
import type { Row } from '../../notebook/pipe-table.ts';
import { typedRows } from '../../notebook/typed-rows.ts';
import { type Operation, operationOf } from '../../preview/operations.ts';
import { RANK_NAME } from '../tiebreak.ts';
import { assembled, type Leaf } from './leaves.ts';
import { judgedMerges } from './lineage.ts';
import { directLeaves, literalsFor, type Meaning } from './meaning.ts';
import { batchLabel, overEvents, type Subject } from './subject.ts';
import { defaultValue } from './values.ts';

/** An event of each operation, as its leaves' text. Made-up events are these with other keys, times and values. */
export interface Templates {
  readonly insert: Row;
  readonly update: Row;
  readonly delete: Row | undefined;
  /** The leaves that say what the operation is. */
  readonly marks: readonly Leaf[];
  /** The first of the user's events that are not deletes. */
  readonly upserts: readonly Row[];
}

const MOST_SAMPLES = 200;

/** Each feed's words for an insert and an update, by its word for a delete. */
const VOCABULARIES: Record<string, readonly [insert: string, update: string]> = {
  D: ['I', 'U'],
  d: ['c', 'u'],
  delete: ['insert', 'update'],
  DELETE: ['INSERT', 'UPDATE'],
  Delete: ['Insert', 'Update'],
  REMOVE: ['INSERT', 'MODIFY'],
};

export function leafRows({ context }: Subject, leaves: readonly Leaf[], rows: readonly Row[]): string {
  return typedRows(
    context.job,
    leaves.map(({ column, type }) => field(column, type)),
    rows,
  ).sql;
}

/** DuckDB SQL over the events' own columns. */
export async function deleteTest(subject: Subject, { deleteWhen = 'false' }: Meaning): Promise<string> {
  return `coalesce(${await overEvents(subject, translateCondition, deleteWhen)}, false)`;
}

/** DuckDB SQL for whether an event passes the job's own filters, as in a feed of several tables. */
async function keptTest(subject: Subject, { lineage }: Meaning, marks: readonly Leaf[]): Promise<string> {
  const filters = partsOf(subject.body, 'apply-changes', 'select').flatMap((part) =>
    conjunctsOf(part.kind === 'select' ? part.where : part.where?.condition),
  );
  const own = filters
    .filter((filter) => !lineage.reads(filter).some((leaf) => marks.includes(leaf)))
    .flatMap((filter) => lineage.overBatch(filter) ?? []);
  const condition = own.map((filter) => `(${filter})`).join(' AND ') || 'true';
  // A filter may be about another relation that has columns of the same names.
  return overEvents(subject, translateCondition, condition).catch(() => 'true');
}

export async function templatesOf(subject: Subject, meaning: Meaning): Promise<Templates> {
  const { duck } = subject.context.job;
  const { lineage, operation, deleteWhen } = meaning;
  const { leaves } = lineage;
  const isDelete = await deleteTest(subject, meaning);
  const samples = (condition: string) =>
    textRows(duck, {
      sql: `SELECT ${leaves.map(({ sql, column }) => `${sql} AS ${column}`).join(', ')}
        FROM (${subject.rows.sql}) WHERE ${condition} LIMIT ${MOST_SAMPLES}`,
      schema: leaves.map(({ column, type }) => field(column, type)),
    });
  const marks = [...new Set([...directLeaves(lineage, deleteWhen), ...(operation ? [operation] : [])])];
  const kept = await samples(`NOT ${isDelete} AND ${await keptTest(subject, meaning, marks)}`);
  const upserts = kept.length > 0 ? kept : await samples(`NOT ${isDelete}`);
  const deletes = await samples(isDelete);
  const spelled = (wanted: Operation) =>
    upserts.filter((row) => operation && operationOf(row[operation.index]) === wanted);

  // All templates share their values, so that a history differs only where it is meant to.
  const usual = [...spelled('update'), ...spelled('insert')];
  const model = fullest(usual.length > 0 ? usual : upserts);
  const base = leaves.map(({ index, type, isStruct }) => {
    if (model && (isStruct || marks.some((mark) => mark.index === index))) return model[index] ?? null;
    if (isStruct) return 'true';
    return (
      model?.[index] ??
      [...upserts, ...deletes].find((row) => row[index] != null)?.[index] ??
      defaultValue(type)
    );
  });
  const own = (leaf: Leaf) => leaf.isStruct || marks.includes(leaf) || RANK_NAME.test(leaf.name);
  const like = (sample: Row, keepsNulls = false): Row =>
    leaves.map((leaf) => {
      const value = sample[leaf.index] ?? null;
      return own(leaf) || (keepsNulls && value === null) ? value : (base[leaf.index] ?? null);
    });

  const candidates = candidatesOf(subject, meaning, marks, base);
  const verdicts = await duck.rows<{ deletes: boolean }>(
    `SELECT ${isDelete} AS deletes FROM (SELECT ${assembled(subject.rows.schema, leaves)} FROM (${leafRows(subject, leaves, candidates)}))`,
  );
  const upsertFor = (wanted: 'insert' | 'update'): Row | undefined => {
    const sample = fullest(spelled(wanted));
    if (sample) return like(sample);
    const others = candidates.filter((_, i) => !verdicts[i]?.deletes);
    const asked = clauseLiterals(subject, meaning, wanted);
    const spelling = (row: Row) => (operation ? row[operation.index] : undefined) ?? '';
    return (
      others.find((row) => operationOf(spelling(row)) === wanted) ??
      others.find((row) => asked.includes(spelling(row))) ??
      others.find((row) => operationOf(spelling(row)) !== 'delete')
    );
  };
  const [insert, update] = [upsertFor('insert'), upsertFor('update')];
  const sample = fullest(deletes);
  const deletion = sample ? like(sample, true) : candidates.find((_, i) => verdicts[i]?.deletes);
  if (insert && update && (deletion || !deleteWhen || /^false$/i.test(deleteWhen)))
    return { insert, update, delete: deletion, marks, upserts };
  throw new HeadpondError(
    'unsupported',
    `No event could be made up that ${insert ? 'meets' : 'fails'} ${deleteWhen}.`,
    {
      hint: `Add ${insert ? 'a delete' : 'an insert'} to the events in ${batchLabel(subject)}.`,
    },
  );
}

/** The condition for a delete in the vocabulary of the user's inserts and updates, where the job has none. */
export function impliedDeletes({ operation, spellings }: Meaning): string | undefined {
  const [word] =
    Object.entries(VOCABULARIES).find(([, others]) => others.some((other) => spellings.includes(other))) ??
    [];
  return operation && word && `${operation.text} = '${word}'`;
}

function fullest(rows: readonly Row[]): Row | undefined {
  const nulls = (row: Row) => row.filter((value) => value === null).length;
  return rows.toSorted((a, b) => nulls(a) - nulls(b))[0];
}

/** The base event, and that event with each value that the job, the events or the feed's vocabulary has for a mark. */
function candidatesOf({ body }: Subject, meaning: Meaning, marks: readonly Leaf[], base: Row): Row[] {
  const { lineage, operation, spellings, deleteWhen } = meaning;
  const valuesOf = (leaf: Leaf) => {
    if (leaf.type.kind === 'boolean') return leaf.isStruct ? ['true', null] : ['false', 'true'];
    const tested = literalsFor([deleteWhen && parseExpression(deleteWhen), body], lineage, leaf);
    if (leaf.type.kind !== 'string') {
      const numbers = isNumeric(leaf.type) ? [...tested.filter((text) => /^-?\d+$/.test(text)), '0'] : [];
      return [...numbers, defaultValue(leaf.type), null];
    }
    const known = [
      ...(leaf === operation ? spellings : []),
      ...tested.map((text) => text.replaceAll('%', '')),
    ];
    const words = /change_?type/i.test(leaf.name) ? ['insert', 'update_postimage'] : [];
    const implied = known.flatMap(
      (word) => (word !== null && Object.hasOwn(VOCABULARIES, word) && VOCABULARIES[word]) || [],
    );
    return [...known, ...words, ...implied, ...(leaf === operation ? [] : ['false']), null];
  };
  const varied = marks.map((leaf) => valuesOf(leaf).map((value) => ({ index: leaf.index, value })));
  const singly = varied.flat().map(({ index, value }) => base.with(index, value));
  const together = varied.reduce((row, [first]) => (first ? row.with(first.index, first.value) : row), base);
  return [base, ...singly, together];
}

/** What the job's own INSERT or UPDATE clauses test the operation against, for a feed with words of its own. */
function clauseLiterals(
  subject: Subject,
  { lineage, operation }: Meaning,
  wanted: 'insert' | 'update',
): string[] {
  const clauses = judgedMerges(subject).flatMap((merge) => merge.clauses);
  const conditions = clauses.filter(({ action }) => action === wanted).map(({ condition }) => condition);
  return operation ? literalsFor(conditions, lineage, operation) : [];
}
