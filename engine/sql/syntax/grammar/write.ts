import type { Assignment, Delete, Insert, Merge, MergeClause, Truncate, Update } from '../tree.ts';
import { alias, type Cursor, identifier, qualifiedName, syntaxError, type Unplaced } from './cursor.ts';
import { expression } from './expression.ts';
import { atBracketedQuery, query, queryOf, type With } from './query.ts';
import { singleSource } from './source.ts';
import { partitionSpec } from './table-parts.ts';

export function insert(c: Cursor, common?: With): Unplaced<Insert> {
  const overwrite = c.expect('INTO', 'OVERWRITE') === 'OVERWRITE';
  if (c.at('LOCAL DIRECTORY') || (c.at('DIRECTORY') && c.atString(1)))
    c.refuse(c.spelling(), 'Use headpond sql --output FILE.');
  c.take('TABLE');
  const table = qualifiedName(c);
  const partition = c.after('PARTITION', partitionSpec) ?? [];
  c.refuse('IF NOT EXISTS');
  const byName = c.take('BY NAME');
  const columns = !byName && c.at('(') && !atBracketedQuery(c) ? c.bracketedList(identifier) : [];
  const replaceWhere = overwrite ? undefined : c.after('REPLACE WHERE', expression);
  const rows = common ? { ...queryOf(query(c)), ...common } : query(c);
  return { kind: 'insert', table, overwrite, partition, columns, byName, replaceWhere, query: rows };
}

export function update(c: Cursor): Unplaced<Update> {
  const target = { table: qualifiedName(c), alias: alias(c) };
  c.expect('SET');
  const assignments = c.list(assignment);
  return { kind: 'update', ...target, assignments, where: c.after('WHERE', expression) };
}

function assignment(c: Cursor): Assignment {
  const column = qualifiedName(c);
  c.expect('=');
  return { column, value: expression(c) };
}

export function deleteFrom(c: Cursor): Unplaced<Delete> {
  c.expect('FROM');
  const target = { table: qualifiedName(c), alias: alias(c) };
  return { kind: 'delete', ...target, where: c.after('WHERE', expression) };
}

export function truncate(c: Cursor): Unplaced<Truncate> {
  c.expect('TABLE');
  const table = qualifiedName(c);
  return { kind: 'truncate', table, partition: c.after('PARTITION', partitionSpec) ?? [] };
}

export function merge(c: Cursor): Unplaced<Merge> {
  const evolveSchema = c.take('WITH SCHEMA EVOLUTION');
  c.expect('INTO');
  const target = { table: qualifiedName(c), alias: alias(c) };
  c.expect('USING');
  const source = singleSource(c);
  c.expect('ON');
  const on = expression(c);
  const clauses: MergeClause[] = [];
  do {
    const clause = mergeClause(c);
    if (clauses.some(({ when, condition }) => when === clause.when && !condition)) {
      const hint = 'Only the last clause of each kind may go without an AND condition.';
      throw syntaxError('No row can reach this clause.', clause.span, hint);
    }
    clauses.push(clause);
  } while (c.at('WHEN'));
  return { kind: 'merge', ...target, evolveSchema, source, on, clauses };
}

const WHEN = {
  MATCHED: 'matched',
  'NOT MATCHED BY SOURCE': 'not-matched-by-source',
  'NOT MATCHED': 'not-matched',
} as const;

function mergeClause(c: Cursor): MergeClause {
  const { start } = c;
  c.expect('WHEN');
  const when = WHEN[c.expect('MATCHED', 'NOT MATCHED BY SOURCE', 'NOT MATCHED')];
  if (when === 'not-matched') c.take('BY TARGET');
  const condition = c.after('AND', expression);
  c.expect('THEN');
  const clause = (action: MergeClause['action'], assignments: MergeClause['assignments']) => ({
    when,
    condition,
    action,
    assignments,
    span: c.since(start),
  });
  if (when === 'not-matched')
    return clause('insert', c.expect('INSERT') && (c.choose('*') ?? insertedValues(c)));
  if (c.expect('UPDATE SET', 'DELETE') === 'DELETE') return clause('delete', []);
  return clause('update', when === 'matched' && c.take('*') ? '*' : c.list(assignment));
}

function insertedValues(c: Cursor): Assignment[] {
  if (!c.at('(')) c.fail('* or a list of columns');
  const { start } = c;
  const columns = c.bracketedList(qualifiedName);
  c.expect('VALUES');
  const values = c.bracketedList(expression);
  const assignments = columns.flatMap((column, i) => (values[i] ? [{ column, value: values[i] }] : []));
  if (columns.length === values.length) return assignments;
  throw syntaxError(`There are ${columns.length} columns and ${values.length} values.`, c.since(start));
}
