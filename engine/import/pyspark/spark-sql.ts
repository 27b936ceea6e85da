import { edited, replacing } from '../../sql/syntax/edits.ts';
import { textOf } from '../../sql/syntax/place.ts';
import type { Query, Statement } from '../../sql/syntax/tree.ts';
import { partsOf } from '../../sql/syntax/walk.ts';
import { keyOf, objectionTo, parseOpen, tablesRead } from '../parsing.ts';
import { NotUnderstood, Unknown } from '../python/values.ts';
import { tidy } from '../sql-text.ts';
import { type Facts, Frame } from './frame.ts';
import type { Script } from './script.ts';
import { outputsOf } from './transformations.ts';
import { parsed } from './types.ts';
import { relationOf } from './views.ts';

/** Statements that only show something or rearrange files, whether or not Headpond has them. */
const SHOWS =
  /^\s*(SHOW|DESC(RIBE)?|EXPLAIN|ANALYZE|REFRESH|(UN)?CACHE TABLE \S+\s*$|CLEAR CACHE|MSCK|OPTIMIZE|VACUUM|CALL show_)/i;

/** Adds a statement to the script, or gives a query as a frame. */
export function runSql(script: Script, typed: string): Frame | Unknown | undefined {
  const text = tidy(typed);
  if (SHOWS.test(text)) return undefined;
  // A query harms nothing until a write reads it.
  const objection = /^SELECT\b/i.test(text) ? objectionTo(text) : undefined;
  if (objection) return new Unknown(objection, script.line, false);
  const statements = parsed(() => parseOpen(text));
  const [statement] = statements;
  const sources = tablesRead(statements);
  const frames = sources.map(({ name }) => relationOf(script, textOf(text, name), name.parts.join('.')));
  const renamed = sources.flatMap(({ name, alias }) => {
    const view = script.views.get(keyOf(name));
    return view && view.name.toLowerCase() !== keyOf(name)
      ? [replacing(name, alias ? view.name : `${view.name} ${name.parts.join()}`)]
      : [];
  });
  const sql = edited(text, renamed);
  const facts = {
    reads: new Set(frames.flatMap((frame) => [...frame.facts.reads])),
    pins: new Map([...script.pinsIn(sql), ...frames.flatMap((frame) => [...frame.facts.pins])]),
  };
  script.hasInputs ||= partsOf(statements, 'function').some(({ name }) => name.startsWith('read_'));
  const columnsOf = (query: Query) =>
    outputsOf(query, () =>
      query.body.kind === 'select' && query.body.from?.kind === 'table' && query.with.length === 0
        ? frames[0]?.facts.columns
        : undefined,
    );

  if (statement?.kind === 'query' && statements.length === 1)
    return new Frame(
      script,
      { from: () => sql, query: () => sql, uses: [] },
      { ...facts, columns: columnsOf(statement) },
    );
  if (statement?.kind === 'create-view' && statement.temporary && statement.body.kind === 'query') {
    const known = script.views.get(keyOf(statement.name));
    const name = known ? script.newName(keyOf(statement.name)) : keyOf(statement.name);
    script.emit(edited(text, [...renamed, replacing(statement.name, name)]));
    script.views.set(keyOf(statement.name), {
      name,
      ...facts,
      columns: statement.columns.length > 0 ? statement.columns : columnsOf(statement.body),
    });
    return undefined;
  }
  if (script.isFirstLoad) {
    firstLoad(script, statement, sql);
    return undefined;
  }
  script.emit(sql, facts);
  for (const each of statements) remember(script, each);
  return undefined;
}

function firstLoad(script: Script, statement: Statement | undefined, sql: string): void {
  if (statement?.kind === 'create-database')
    return script.emit(sql.replace(/^CREATE\s+(\w+)\s+(?!IF\b)/i, 'CREATE $1 IF NOT EXISTS '));
  if (statement?.kind !== 'create-table' || statement.query)
    throw new NotUnderstood('This SQL runs only while a table does not exist, which SQL cannot ask.');
  script.emit(
    sql.replace(
      /^CREATE\s+(OR\s+REPLACE\s+)?TABLE\s+(IF\s+NOT\s+EXISTS\s+)?/i,
      'CREATE TABLE IF NOT EXISTS ',
    ),
  );
  remember(script, statement);
}

function remember({ tables }: Script, statement: Statement): void {
  if (statement.kind === 'drop-table') tables.delete(keyOf(statement.name));
  if (statement.kind === 'alter-table' && tables.has(keyOf(statement.name)))
    tables.set(keyOf(statement.name), {});
  if (statement.kind !== 'create-table') return;
  // A Hudi table has meta columns too, and moves its partition columns.
  const isPlain =
    statement.columns.length > 0 &&
    statement.partitionBy.length === 0 &&
    !('primaryKey' in statement.properties);
  const columns: Facts['columns'] = isPlain
    ? statement.columns.map(({ name, type }) => ({ name: name.parts.join('.'), type }))
    : undefined;
  tables.set(keyOf(statement.name), { columns });
  if (statement.location && statement.format)
    tables.set(`${statement.format.name}.${statement.location}`.toLowerCase(), { columns });
}
