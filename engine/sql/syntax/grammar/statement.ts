import { unsupported } from '../../../core/errors.ts';
import type { Statement } from '../tree.ts';
import { applyChanges, atApplyChanges, check } from './changes.ts';
import {
  cache,
  callProcedure,
  describe,
  optimize,
  refresh,
  reset,
  restore,
  set,
  show,
  use,
  vacuum,
} from './command.ts';
import { type Cursor, identifier, qualifiedName, type Unplaced } from './cursor.ts';
import { copyInto } from './datasets.ts';
import { alter, create, createTable, drop } from './definition.ts';
import { expression } from './expression.ts';
import { atBatchJob, batchJob, block } from './job.ts';
import { atQuery, commonTables, queryAfter } from './query.ts';
import { deleteFrom, insert, merge, truncate, update } from './write.ts';

/** Each rule starts after its first word. */
const RULES: Readonly<Record<string, (c: Cursor, start: number) => Unplaced<Statement>>> = {
  ALTER: alter,
  ANALYZE: refresh,
  BEGIN: (c, start) => block(c, start),
  CACHE: cache,
  CALL: callProcedure,
  CHECK: check,
  CLEAR: (c) => c.expect('CACHE') && { kind: 'refresh' },
  COPY: copyInto,
  CREATE: create,
  DELETE: deleteFrom,
  DESC: describe,
  DESCRIBE: describe,
  DROP: drop,
  EXPIRE: expire,
  EXPLAIN: explain,
  INSERT: (c) => insert(c),
  MERGE: merge,
  MSCK: refresh,
  OPTIMIZE: optimize,
  REFRESH: refresh,
  REPAIR: refresh,
  REPLACE: (c) => c.expect('TABLE') && createTable(c, 'replace'),
  RESET: reset,
  RESTORE: restore,
  RUN: (c) => c.expect('RULE') && { kind: 'run-rule', name: identifier(c) },
  SET: set,
  SHOW: show,
  TRUNCATE: truncate,
  UNCACHE: refresh,
  UPDATE: update,
  USE: use,
  VACUUM: vacuum,
};

const NO_INDEXES = 'Remove this statement. Queries give the same rows without an index.';
const DECLARE_AGAIN = 'Run its CREATE OR REFRESH statement again, and those of its flows.';

const REFUSED: readonly (readonly [phrase: string, hint?: string])[] = [
  ['CONVERT TO DELTA', 'Use CREATE TABLE … USING delta AS SELECT.'],
  ['REFRESH MATERIALIZED VIEW', DECLARE_AGAIN],
  ['REFRESH STREAMING TABLE', DECLARE_AGAIN],
  ['LOAD DATA', 'Use INSERT INTO … SELECT * FROM read_files(…).'],
  ['COMMIT', 'Each statement commits by itself.'],
  ['ROLLBACK', 'Each statement commits by itself. RESTORE undoes commits.'],
  ['CREATE INDEX', NO_INDEXES],
  ['DROP INDEX', NO_INDEXES],
  ['SHOW INDEXES', NO_INDEXES],
  ['COMMENT ON'],
  ['DECLARE'],
  ['EXECUTE IMMEDIATE'],
  ['GRANT'],
  ['REORG'],
  ['REVOKE'],
];

export function statement(c: Cursor): Statement {
  return c.placed(anyStatement);
}

function anyStatement(c: Cursor): Unplaced<Statement> {
  const { start } = c;
  for (const [phrase, hint] of REFUSED) c.refuse(phrase, hint);
  const rule = RULES[c.spelling()];
  if (rule) return rule(c, c.next().start);
  if (atApplyChanges(c)) return applyChanges(c);
  if (c.at('FROM'))
    throw unsupported('A statement that starts with FROM', { span: c.here, hint: 'Start with SELECT.' });
  if (!atQuery(c) && !c.at('(')) c.fail('a statement, such as SELECT, CREATE, INSERT or APPLY CHANGES');

  const common = commonTables(c);
  if (c.take('INSERT')) return insert(c, common);
  if (c.take('MERGE', 'UPDATE', 'DELETE')) {
    throw unsupported(`WITH before ${c.spelling(-1)}`, {
      span: c.since(start),
      hint: 'Move it into a subquery or a view.',
    });
  }
  return queryAfter(c, start, common);
}

function explain(c: Cursor, start: number): Unplaced<Statement> {
  if (c.take('RULE')) return { kind: 'explain-rule', name: identifier(c) };
  if (atApplyChanges(c)) return { kind: 'explain-changes', apply: applyChanges(c) };
  if (atBatchJob(c) && !c.at('WITH')) return { kind: 'explain-job', job: batchJob(c) };
  throw unsupported('EXPLAIN of a query plan', {
    span: c.since(start),
    hint: 'EXPLAIN works on APPLY CHANGES, MERGE, INSERT, BEGIN … END and RULE name.',
  });
}

function expire(c: Cursor): Unplaced<Statement> {
  c.expect('TOMBSTONES FROM');
  return { kind: 'expire-tombstones', table: qualifiedName(c), where: c.after('WHERE', expression) };
}
