import { unsupported } from '../../../core/errors.ts';
import type { BatchJob, Block, If, Statement, Step } from '../tree.ts';
import { type Cursor, syntaxError, type Unplaced } from './cursor.ts';
import { expression } from './expression.ts';
import { statement } from './statement.ts';

const NO_TRANSACTIONS = 'Each statement commits by itself.';
const LOOPS = ['WHILE', 'FOR', 'LOOP', 'REPEAT', 'LEAVE', 'ITERATE', 'CASE'];

export function isBatchJob(found: Statement): found is BatchJob {
  return found.kind === 'merge' || found.kind === 'insert' || found.kind === 'block';
}

/** WITH may come before an INSERT. */
export function atBatchJob(c: Cursor): boolean {
  return ['MERGE', 'INSERT', 'BEGIN', 'WITH'].includes(c.spelling());
}

export function batchJob(c: Cursor): BatchJob {
  if (!atBatchJob(c)) c.fail('APPLY CHANGES, MERGE, INSERT or BEGIN');
  const found = statement(c);
  if (isBatchJob(found)) return found;
  throw syntaxError('A job is a MERGE, an INSERT or a BEGIN … END block, and this is a query.', found.span);
}

export function block(c: Cursor, start: number): Unplaced<Block> {
  if (c.atStatementEnd || c.take('TRANSACTION', 'WORK', 'ATOMIC'))
    throw unsupported('A transaction', { span: c.since(start), hint: NO_TRANSACTIONS });
  const statements = c.nested(() => steps(c, 'END'));
  c.expect('END');
  return { kind: 'block', statements };
}

function steps(c: Cursor, ...ends: string[]): Step[] {
  const found: Step[] = [];
  while (!ends.includes(c.spelling())) {
    if (c.take(';')) continue;
    if (!c.peek()) c.fail('END', 'A block starts with BEGIN and finishes with END.');
    for (const word of LOOPS) c.refuse(word, 'A block may hold statements and IF … THEN … END IF.');
    found.push(c.at('IF') ? ifStatement(c) : statement(c));
    if (!c.take(';')) c.fail('";"', 'Each statement in a block ends with a semicolon.');
  }
  return found;
}

function ifStatement(c: Cursor): If {
  const { start } = c;
  const branches: If['branches'][number][] = [];
  while (c.take(branches.length === 0 ? 'IF' : 'ELSEIF')) {
    const condition = expression(c);
    c.expect('THEN');
    branches.push({ condition, statements: c.nested(() => steps(c, 'ELSEIF', 'ELSE', 'END')) });
  }
  if (c.take('ELSE')) branches.push({ statements: c.nested(() => steps(c, 'END')) });
  c.expect('END IF');
  return { kind: 'if', branches, span: c.since(start) };
}
