import { unsupported } from '../../../core/errors.ts';
import { GLOBAL_TEMP } from '../names.ts';
import type { AlterAction, CreateDatabase, CreateTable, CreateView, Statement } from '../tree.ts';
import { createPipeline, createRule } from './changes.ts';
import { chooseCatalog } from './command.ts';
import {
  commentText,
  type Cursor,
  identifier,
  qualifiedName,
  string,
  syntaxError,
  type Unplaced,
} from './cursor.ts';
import { valueExpression } from './expression.ts';
import { createDataset, createFlow } from './datasets.ts';
import { createFunction, dropFunction } from './functions.ts';
import { atQuery, query } from './query.ts';
import {
  checkConstraint,
  clusterBy,
  columnDefinition,
  columnPosition,
  formatName,
  partitionSpec,
  partitionTerm,
  properties,
  propertyKey,
  tableClauses,
  tableElements,
} from './table-parts.ts';
import { dataType } from './types.ts';

export function create(c: Cursor, start: number): Unplaced<Statement> {
  const orReplace = c.take('OR REPLACE');
  const dataset = createDataset(c, start);
  if (dataset) return dataset;
  if (c.take('FLOW')) return createFlow(c);
  if (c.take('CATALOG IF NOT EXISTS', 'CATALOG')) return chooseCatalog(c);
  const isGlobal = c.take('GLOBAL TEMPORARY', 'GLOBAL TEMP');
  const temporary = isGlobal || c.take('TEMPORARY', 'TEMP');
  refuseOtherObjects(c, 'CREATE');
  if (!temporary) c.take('EXTERNAL');
  const object = temporary
    ? c.expect('VIEW', ...(isGlobal ? [] : ['FUNCTION']))
    : c.expect('TABLE', 'VIEW', 'FUNCTION', 'DATABASE', 'SCHEMA', 'NAMESPACE', 'RULE', 'PIPELINE');
  const ifNotExists = c.take('IF NOT EXISTS');
  if (orReplace && ifNotExists)
    throw syntaxError('OR REPLACE and IF NOT EXISTS do not go together.', c.since(start));
  const flags = { orReplace, ifNotExists };
  if (object === 'TABLE')
    return createTable(c, orReplace ? 'or-replace' : ifNotExists ? 'if-not-exists' : 'create');
  if (object === 'VIEW') {
    const view = createView(c, start, { ...flags, temporary });
    return isGlobal ? { ...view, name: { ...view.name, parts: [GLOBAL_TEMP, ...view.name.parts] } } : view;
  }
  if (object === 'FUNCTION') return createFunction(c, start, { ...flags, temporary });
  if (object === 'RULE') return createRule(c, flags);
  if (object === 'PIPELINE') return createPipeline(c, flags);
  if (orReplace) throw syntaxError('A database cannot be replaced.', c.since(start));
  return createDatabase(c, ifNotExists);
}

function refuseOtherObjects(c: Cursor, verb: string): void {
  const object = c.choose('CATALOG', 'VARIABLE', 'FLOW');
  if (object) throw unsupported(`${verb} ${object}`, { span: c.since(c.peek(-1)?.start ?? 0) });
}

export function createTable(c: Cursor, mode: CreateTable['mode']): Unplaced<CreateTable> {
  const name = qualifiedName(c);
  const like = c.after('LIKE', qualifiedName);
  for (const phrase of ['SHALLOW CLONE', 'DEEP CLONE', 'CLONE'])
    c.refuse(phrase, 'Use CREATE TABLE … AS SELECT.');
  const elements = like ? { columns: [], constraints: [] } : tableElements(c);
  const clauses = tableClauses(c);
  const rows = !like && (c.take('AS') || atQuery(c) || c.at('(')) ? query(c) : undefined;
  return { kind: 'create-table', name, mode, ...elements, like, ...clauses, query: rows };
}

function createView(
  c: Cursor,
  start: number,
  flags: Pick<CreateView, 'temporary' | 'orReplace' | 'ifNotExists'>,
): Unplaced<CreateView> {
  const common = { kind: 'create-view', name: qualifiedName(c), ...flags } as const;
  if (flags.temporary && c.at('USING', c.at('(') ? (c.closer() ?? 0) + 1 : 0)) {
    const columns = c.at('(') ? c.bracketedList(columnDefinition) : [];
    c.expect('USING');
    const files = { format: formatName(c), columns, options: c.after('OPTIONS', properties) ?? {} };
    return { ...common, columns: [], body: { kind: 'files', ...files, span: c.since(start) } };
  }
  const column = () => {
    const name = identifier(c);
    c.after('COMMENT', string);
    return name;
  };
  const columns = c.at('(') ? c.bracketedList(column) : [];
  const comment = c.after('COMMENT', commentText);
  c.expect('AS');
  return { ...common, columns, comment, body: query(c) };
}

function createDatabase(c: Cursor, ifNotExists: boolean): Unplaced<CreateDatabase> {
  const name = qualifiedName(c);
  const early = c.after('COMMENT', commentText);
  const location = c.after('LOCATION', string);
  const comment = early ?? c.after('COMMENT', commentText);
  c.refuse('WITH DBPROPERTIES');
  return { kind: 'create-database', name, ifNotExists, comment, location };
}

export function drop(c: Cursor): Unplaced<Statement> {
  refuseOtherObjects(c, 'DROP');
  if (c.at('FUNCTION') || c.at('TEMPORARY FUNCTION')) return dropFunction(c);
  const object = c.take('MATERIALIZED VIEW', 'STREAMING TABLE')
    ? 'TABLE'
    : c.expect('TABLE', 'VIEW', 'DATABASE', 'SCHEMA', 'NAMESPACE', 'RULE', 'PIPELINE');
  const ifExists = c.take('IF EXISTS');
  if (object === 'RULE') return { kind: 'drop-rule', name: identifier(c), ifExists };
  if (object === 'PIPELINE') return { kind: 'drop-pipeline', name: identifier(c), ifExists };
  const name = qualifiedName(c);
  if (object === 'VIEW') return { kind: 'drop-view', name, ifExists };
  if (object === 'TABLE') return { kind: 'drop-table', name, ifExists, purge: c.take('PURGE') };
  const cascade = c.choose('CASCADE', 'RESTRICT') === 'CASCADE';
  return { kind: 'drop-database', name, ifExists, cascade };
}

export function alter(c: Cursor, start: number): Unplaced<Statement> {
  if (c.take('VIEW', 'DATABASE', 'SCHEMA'))
    throw unsupported(`ALTER ${c.spelling(-1)}`, { span: c.since(start) });
  c.expect('TABLE');
  const name = qualifiedName(c);
  if (c.take('RECOVER PARTITIONS')) return { kind: 'refresh', table: name };
  return { kind: 'alter-table', name, action: alterAction(c) };
}

function alterAction(c: Cursor): AlterAction {
  if (c.take('ADD PARTITION FIELD')) return { kind: 'repartition', add: partitionTerm(c).name };
  if (c.take('DROP PARTITION FIELD')) return { kind: 'repartition', drop: partitionTerm(c).name };
  if (c.take('REPLACE PARTITION FIELD'))
    return {
      kind: 'repartition',
      drop: partitionTerm(c).name,
      add: c.expect('WITH') && partitionTerm(c).name,
    };
  for (const object of ['BRANCH', 'TAG'])
    for (const verb of ['CREATE', 'CREATE OR REPLACE', 'REPLACE', 'DROP']) c.refuse(`${verb} ${object}`);
  for (const how of ['ORDERED', 'LOCALLY ORDERED', 'UNORDERED', 'DISTRIBUTED']) c.refuse(`WRITE ${how}`);
  for (const verb of ['SET', 'DROP']) c.refuse(`${verb} IDENTIFIER FIELDS`);
  for (const phrase of ['ADD PARTITION', 'ADD IF NOT EXISTS'])
    c.refuse(phrase, 'A partition appears when rows are written to it.');
  for (const phrase of ['SET LOCATION', 'REPLACE COLUMNS', 'DROP FEATURE']) c.refuse(phrase);
  if (c.take('CLUSTER BY')) return { kind: 'set-properties', properties: clusterBy(c) };
  if (c.take('RENAME TO')) return { kind: 'rename', to: qualifiedName(c) };
  if (c.take('RENAME COLUMN'))
    return { kind: 'rename-column', column: qualifiedName(c), to: c.expect('TO') && identifier(c) };
  if (c.take('ADD COLUMNS', 'ADD COLUMN'))
    return {
      kind: 'add-columns',
      ifNotExists: c.take('IF NOT EXISTS'),
      columns: c.looseList(columnDefinition),
    };
  if (c.take('ADD CONSTRAINT')) return { kind: 'add-constraint', constraint: checkConstraint(c) };
  if (c.take('DROP CONSTRAINT'))
    return { kind: 'drop-constraint', ifExists: c.take('IF EXISTS'), name: identifier(c) };
  if (c.take('DROP COLUMNS', 'DROP COLUMN'))
    return { kind: 'drop-columns', ifExists: c.take('IF EXISTS'), columns: c.looseList(qualifiedName) };
  if (c.take('SET TBLPROPERTIES', 'SET SERDEPROPERTIES'))
    return { kind: 'set-properties', properties: properties(c) };
  if (c.take('UNSET TBLPROPERTIES'))
    return { kind: 'unset-properties', ifExists: c.take('IF EXISTS'), keys: c.bracketedList(propertyKey) };
  if (c.take('ALTER', 'CHANGE')) return changeColumn(c);
  if (!c.take('DROP IF EXISTS', 'DROP'))
    c.fail('ADD, ALTER, DROP, RENAME, SET TBLPROPERTIES or UNSET TBLPROPERTIES');
  return { kind: 'drop-partitions', partitions: c.list(() => c.expect('PARTITION') && partitionSpec(c)) };
}

function changeColumn(c: Cursor): AlterAction {
  c.take('COLUMN');
  const column = qualifiedName(c);
  if (c.take('SET DEFAULT')) return { kind: 'set-default', column, value: valueExpression(c) };
  if (c.take('DROP DEFAULT')) return { kind: 'set-default', column };
  if (c.take('SYNC IDENTITY')) return { kind: 'sync-identity', column };
  const nullability = c.choose('SET NOT NULL', 'DROP NOT NULL');
  if (nullability) return { kind: 'change-column', column, nullable: nullability === 'DROP NOT NULL' };
  let type = c.after('TYPE', dataType);
  if (!type && !['COMMENT', 'FIRST', 'AFTER'].includes(c.spelling())) {
    // Hive's form repeats the name: CHANGE COLUMN a a BIGINT.
    if (!c.atName()) c.fail('TYPE, COMMENT, FIRST, AFTER, SET NOT NULL or DROP NOT NULL');
    const { name, span } = identifier(c);
    if (name.toLowerCase() !== column.parts.at(-1)?.toLowerCase()) {
      throw syntaxError(
        `Expected TYPE, or the name ${column.parts.at(-1)} again.`,
        span,
        'To rename a column, use RENAME COLUMN.',
      );
    }
    type = dataType(c);
  }
  return {
    kind: 'change-column',
    column,
    type,
    comment: c.after('COMMENT', commentText),
    position: columnPosition(c),
  };
}
