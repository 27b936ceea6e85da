import { unsupported } from '../../../core/errors.ts';
import { DEFAULT_CATALOG } from '../names.ts';
import { valueOf } from '../tokens.ts';
import type { QualifiedName, ShowListing, Statement } from '../tree.ts';
import { callArguments } from './call.ts';
import {
  type Cursor,
  identifier,
  lowerCase,
  nameOrString,
  number,
  qualifiedName,
  string,
  syntaxError,
  type Unplaced,
  wholeNumber,
} from './cursor.ts';
import { expression } from './expression.ts';
import { atQuery, query } from './query.ts';
import { timeTravel } from './source.ts';
import { partitionSpec, properties, propertyKey } from './table-parts.ts';

export function set(c: Cursor, start: number): Unplaced<Statement> {
  if (c.take('TIME ZONE')) {
    const value = c.take('LOCAL') ? new Intl.DateTimeFormat().resolvedOptions().timeZone : string(c);
    return { kind: 'set', key: 'spark.sql.session.timeZone', value };
  }
  if (c.atName(1) && c.take('VAR', 'VARIABLE')) throw unsupported('SET VARIABLE', { span: c.since(start) });
  if ((c.atName(1) || c.atString(1)) && c.take('CATALOG')) return chooseCatalog(c);
  if (c.atStatementEnd || c.take('- V')) return { kind: 'set' };
  const key = settingKey(c);
  if (!c.atStatementEnd) c.expect('=');
  if (c.spelling(-1) !== '=') return { kind: 'set', key, value: undefined };
  const valueStart = c.start;
  const value = rawText(c, () => c.atStatementEnd);
  return { kind: 'set', key, value, typed: c.text.slice(valueStart, c.since(start).end) };
}

export function reset(c: Cursor): Unplaced<Statement> {
  return { kind: 'reset', key: c.atStatementEnd ? undefined : settingKey(c) };
}

function settingKey(c: Cursor): string {
  const { start } = c;
  const key = rawText(c, () => c.atStatementEnd || c.at('='));
  if (/^\S+$/.test(key)) return key;
  throw syntaxError(
    'Expected the name of a setting.',
    key ? c.since(start) : c.here,
    'Write SET name = value.',
  );
}

/** Settings are not SQL: their text is taken as typed, but for quotes around the whole of it. */
function rawText(c: Cursor, isEnd: () => boolean): string {
  if (isEnd()) return '';
  const first = c.next();
  if (isEnd()) return valueOf(first);
  while (!isEnd()) {
    const isNewLine = c.text.slice(c.peek(-1)?.end, c.start).includes('\n');
    if (isNewLine && /^(SET|CREATE|INSERT|USE|DROP)$/.test(c.spelling())) c.fail('";"');
    c.next();
  }
  return c.text.slice(first.start, c.since(first.start).end);
}

export function chooseCatalog(c: Cursor): Unplaced<Statement> {
  return { kind: 'set', key: DEFAULT_CATALOG, value: nameOrString(c) };
}

export function use(c: Cursor): Unplaced<Statement> {
  if ((c.atName(1) || c.atString(1)) && c.take('CATALOG')) return chooseCatalog(c);
  if (c.atName(1)) c.expect('DATABASE', 'SCHEMA', 'NAMESPACE');
  return { kind: 'use', database: qualifiedName(c) };
}

export function show(c: Cursor, start: number): Unplaced<Statement> {
  const from = () => (c.take('FROM', 'IN') ? qualifiedName(c) : undefined);
  const listing = (kind: ShowListing['kind']): Unplaced<Statement> => ({
    kind,
    database: from(),
    pattern: c.take('LIKE') || c.atString() ? string(c) : undefined,
  });
  if (c.take('TABLE EXTENDED')) {
    const tables = listing('show-tables-extended');
    c.refuse('PARTITION', 'Use SHOW PARTITIONS.');
    return tables;
  }
  if (c.take('CATALOGS'))
    throw unsupported(c.text.slice(start, c.since(start).end).toUpperCase(), { span: c.since(start) });
  if (c.take('SCHEMAS', 'NAMESPACES')) return listing('show-databases');
  if (c.take('ALL FUNCTIONS', 'SYSTEM FUNCTIONS')) return listing('show-functions');
  const what = c.expect(
    'TABLES',
    'DATABASES',
    'VIEWS',
    'FUNCTIONS',
    'COLUMNS',
    'PARTITIONS',
    'TBLPROPERTIES',
    'CREATE TABLE',
    'RULES',
    'PIPELINES',
    'TOMBSTONES',
  );
  switch (what) {
    case 'RULES':
    case 'PIPELINES':
      return { kind: `show-${lowerCase(what)}` };
    case 'TOMBSTONES':
      return { kind: 'show-tombstones', table: from() ?? c.fail('FROM') };
    case 'COLUMNS': {
      const table = from() ?? c.fail('FROM or IN');
      const parts = [...(from()?.parts ?? []), ...table.parts];
      return { kind: 'show-columns', table: { ...table, parts } };
    }
    case 'PARTITIONS':
      return {
        kind: 'show-partitions',
        table: qualifiedName(c),
        partition: c.after('PARTITION', partitionSpec) ?? [],
      };
    case 'TBLPROPERTIES':
      return {
        kind: 'show-properties',
        table: qualifiedName(c),
        key: c.at('(') ? c.bracketed(propertyKey) : undefined,
      };
    case 'CREATE TABLE':
      return { kind: 'show-create-table', table: qualifiedName(c) };
    default:
      return listing(`show-${lowerCase(what)}`);
  }
}

export function describe(c: Cursor, start: number): Unplaced<Statement> {
  // A keyword with nothing after it is a table's name.
  const keyword = (...words: string[]) => (c.atName(1) || c.atString(1) || c.at('(', 1)) && c.take(...words);
  if (keyword('HISTORY'))
    return { kind: 'describe-history', table: tableOrPath(c), limit: c.after('LIMIT', wholeNumber) };
  if (keyword('DETAIL')) return { kind: 'describe-detail', table: tableOrPath(c) };
  if (keyword('FUNCTION'))
    throw unsupported('DESCRIBE FUNCTION', { span: c.since(start), hint: 'SHOW FUNCTIONS lists them.' });
  if (keyword('DATABASE', 'SCHEMA', 'NAMESPACE')) {
    keyword('EXTENDED');
    return { kind: 'describe-database', name: qualifiedName(c) };
  }
  if (keyword('QUERY') || (!keyword('TABLE') && atQuery(c)))
    return { kind: 'describe-query', query: query(c) };
  const extended = keyword('EXTENDED', 'FORMATTED');
  const table = qualifiedName(c);
  return { kind: 'describe-table', table, extended, column: c.atAlias() ? qualifiedName(c) : undefined };
}

function tableOrPath(c: Cursor): QualifiedName {
  const { start } = c;
  return c.atString() ? { parts: ['delta', string(c)], span: c.since(start) } : qualifiedName(c);
}

export function callProcedure(c: Cursor): Unplaced<Statement> {
  const name = qualifiedName(c).parts.at(-1)?.toLowerCase() ?? '';
  return { kind: 'call-procedure', name, ...c.bracketed(callArguments) };
}

export function vacuum(c: Cursor): Unplaced<Statement> {
  const table = tableOrPath(c);
  c.refuse('LITE');
  c.take('FULL');
  const retainHours = c.after('RETAIN', () => {
    const hours = number(c, 'a number of hours', Number.isFinite);
    c.expect('HOURS');
    return hours;
  });
  return { kind: 'vacuum', table, retainHours, dryRun: c.take('DRY RUN') };
}

export function optimize(c: Cursor): Unplaced<Statement> {
  const table = tableOrPath(c);
  const isFull = c.take('FULL');
  const where = c.after('WHERE', expression);
  return {
    kind: 'optimize',
    table,
    ...(isFull && { isFull }),
    where,
    zorderBy: c.take('ZORDER BY') ? c.looseList(identifier) : [],
  };
}

export function restore(c: Cursor): Unplaced<Statement> {
  c.take('TABLE');
  const table = tableOrPath(c);
  c.take('TO');
  return { kind: 'restore', table, to: timeTravel(c) ?? c.fail('VERSION AS OF or TIMESTAMP AS OF') };
}

/** Spark drops a cached result when its tables change, so a cached query is a temporary view. */
export function cache(c: Cursor): Unplaced<Statement> {
  c.take('LAZY');
  c.expect('TABLE');
  const name = qualifiedName(c);
  c.after('OPTIONS', properties);
  if (c.atStatementEnd) return { kind: 'refresh', table: name };
  c.take('AS');
  const flags = { temporary: true, orReplace: false, ifNotExists: false };
  return { kind: 'create-view', name, ...flags, columns: [], body: query(c) };
}

export function refresh(c: Cursor): Unplaced<Statement> {
  c.take('REPAIR');
  c.take('TABLE');
  const mayBeMissing = c.take('IF EXISTS');
  const table = qualifiedName(c);
  if (c.take('COMPUTE STATISTICS')) {
    if (c.take('FOR COLUMNS')) c.list(identifier);
    else c.take('NOSCAN', 'FOR ALL COLUMNS');
  }
  return { kind: 'refresh', table: mayBeMissing ? undefined : table };
}
