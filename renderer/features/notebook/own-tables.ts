import {
  type Cell,
  definesView,
  hasName,
  nameCreatedBy,
  type Notebook,
  quoteName,
  statementsOf,
  tokenize,
  valueOf,
} from '../../../engine/browser.ts';
import { mentionsIn } from '../editor/context.ts';

/* A copy of a notebook must not write the tables that the original makes. */

/** The tables and views that the cells make in the notebook's database. None if they pick a database with USE. */
export function tablesMadeBy({ cells }: Notebook): string[] {
  const statements = cells.flatMap(statementsOf);
  if (statements.some(({ kind }) => kind === 'use')) return [];
  return statements.map(nameCreatedBy).flatMap((name) => (name?.parts.length === 1 ? name.parts : []));
}

/** The notebook in another database. Of the `tables` in its old one, it still reaches those that it does not make. */
export function movedTo(database: string, notebook: Notebook, tables: readonly string[]): Notebook {
  const { cells, database: old = 'default' } = notebook;
  const own = [
    ...tablesMadeBy(notebook),
    ...cells.flatMap((cell) => (definesView(cell) ? cell.name : [])),
    ...cells.flatMap(statementsOf).flatMap((made) => (made.kind === 'create-view' ? made.name.parts : [])),
  ];
  const shared = tables.filter((table) => !hasName(own, table));
  return { ...notebook, database, cells: cells.map((cell) => qualified(cell, old, shared)) };
}

function qualified(cell: Cell, database: string, tables: readonly string[]): Cell {
  if (cell.kind !== 'sql' && cell.kind !== 'expectation') return cell;
  const tokens = tokenize(cell.text).filter(({ kind }) => kind !== 'comment');
  const commonTables = tokens
    .filter((_, i) => /^as$/i.test(tokens[i + 1]?.text ?? '') && tokens[i + 2]?.text === '(')
    .map(valueOf);
  const isShared = (name: string) => hasName(tables, name) && !hasName(commonTables, name);
  const text = mentionsIn(tokens)
    .filter(({ name }) => name.length === 1 && name.every(isShared))
    .reduceRight(
      (sql, { start }) => `${sql.slice(0, start)}${quoteName(database)}.${sql.slice(start)}`,
      cell.text,
    );
  return { ...cell, text };
}
