import { unsupported } from '../../../core/errors.ts';
import type { CopyInto, CreateDataset, CreateFlow, RowExpectation } from '../tree.ts';
import { applyChanges } from './changes.ts';
import { type Cursor, identifier, qualifiedName, string, type Unplaced } from './cursor.ts';
import { expression } from './expression.ts';
import { atQuery, query } from './query.ts';
import { properties, tableClauses, tableElements } from './table-parts.ts';
import { insert } from './write.ts';

const STREAMING = [
  'STREAMING TABLE',
  'STREAMING LIVE TABLE',
  'STREAMING LIVE VIEW',
  'STREAMING VIEW',
  'INCREMENTAL LIVE TABLE',
  'INCREMENTAL LIVE VIEW',
];
const MATERIALIZED = ['MATERIALIZED VIEW', 'LIVE TABLE', 'LIVE VIEW'];

/** Starts after CREATE and any OR REPLACE. Undefined, with nothing taken, if something else is being created. */
export function createDataset(c: Cursor, start: number): Unplaced<CreateDataset> | undefined {
  const refreshes = c.take('OR REFRESH');
  const ahead = ['TEMPORARY', 'TEMP', 'PRIVATE'].includes(c.spelling()) ? 1 : 0;
  if (![...STREAMING, ...MATERIALIZED].some((phrase) => c.at(phrase, ahead)))
    return refreshes ? c.fail('STREAMING TABLE or MATERIALIZED VIEW') : undefined;
  if (ahead > 0) c.next();
  const streaming = STREAMING.includes(c.expect(...STREAMING, ...MATERIALIZED));
  const ifNotExists = c.take('IF NOT EXISTS');
  const name = qualifiedName(c);
  const expectations: RowExpectation[] = [];
  const parts = tableElements(c, () => c.at('EXPECT', 1) && expectations.push(expectation(c)));
  const clauses = tableClauses(c);
  for (const phrase of ['SCHEDULE', 'TRIGGER']) c.refuse(phrase, 'Run the statement again to refresh it.');
  for (const phrase of ['WITH ROW FILTER', 'FLOW']) c.refuse(phrase);
  const table = { kind: 'create-table', mode: 'create', name, ...parts, ...clauses } as const;
  const rows = c.take('AS') || atQuery(c) || !streaming ? query(c) : undefined;
  const placed = { ...table, span: c.since(start) };
  return { kind: 'create-dataset', streaming, ifNotExists, table: placed, expectations, query: rows };
}

function expectation(c: Cursor): RowExpectation {
  const { name } = identifier(c);
  c.expect('EXPECT');
  const condition = c.bracketed(expression);
  if (!c.take('ON VIOLATION')) return { name, condition, action: 'warn' };
  return { name, condition, action: c.expect('DROP ROW', 'FAIL UPDATE') === 'DROP ROW' ? 'drop' : 'fail' };
}

export function createFlow(c: Cursor): Unplaced<CreateFlow> {
  const name = identifier(c);
  c.after('COMMENT', string);
  c.expect('AS');
  for (const phrase of ['AUTO CDC ONCE', 'INSERT ONCE', 'INSERT INTO ONCE'])
    c.refuse(phrase, 'Leave out ONCE, and put STREAM before the source.');
  const body = c.at('INSERT INTO') ? c.placed(() => c.next() && insert(c)) : applyChanges(c);
  if (body.kind === 'insert' && (!body.byName || body.replaceWhere || body.partition.length > 0))
    throw unsupported('A flow whose INSERT is not a plain INSERT INTO table BY NAME', { span: body.span });
  return { kind: 'create-flow', name, body };
}

export function copyInto(c: Cursor): Unplaced<CopyInto> {
  c.expect('INTO');
  const table = qualifiedName(c);
  if (c.at('(')) throw unsupported('A list of columns in COPY INTO', { span: c.here });
  c.expect('FROM');
  const source = c.at('(') ? selectedFiles(c) : { select: 'SELECT * FROM', path: string(c) };
  c.refuse('WITH', 'S3 is reached through the standard AWS_* variables.');
  c.expect('FILEFORMAT');
  c.take('=');
  const format = identifier(c).name.toLowerCase();
  c.refuse('VALIDATE');
  c.refuse('FILES', "Use PATTERN = '{a.csv,b.csv}'.");
  const pattern = c.after('PATTERN =', string);
  const options = {
    ...c.after('FORMAT_OPTIONS', properties),
    format,
    ...(pattern !== undefined && { pathGlobFilter: pattern }),
  };
  const copyOptions = c.after('COPY_OPTIONS', properties) ?? {};
  return { kind: 'copy-into', table, ...source, options, copyOptions };
}

/** `(SELECT … FROM 'path')`. No query has a string after FROM, so the list is parsed once the path has been replaced. */
function selectedFiles(c: Cursor): Pick<CopyInto, 'select' | 'path'> {
  const end = c.closer() ?? 0;
  if (!c.at('SELECT', 1) || !c.at('FROM', end - 2) || !c.atString(end - 1)) c.fail("(SELECT … FROM 'path')");
  const { end: start } = c.next();
  for (let i = 1; i < end - 1; i++) c.next();
  const found = { select: c.text.slice(start, c.start), path: string(c) };
  c.expect(')');
  return found;
}
