import { RESERVED } from '../names.ts';
import type { Case, Expression, Lambda, Star } from '../tree.ts';
import { call } from './call.ts';
import { type Cursor, firstNames, identifier, qualifiedName } from './cursor.ts';
import { aliased, expression } from './expression.ts';
import { literal } from './literals.ts';
import { atBracketedQuery, query } from './query.ts';
import { dataType } from './types.ts';

const AFTER_A_COLUMN = new Set([',', ')', '=', '.']);

/** An expression with no operator outside brackets. */
export function primary(c: Cursor): Expression {
  const { start } = c;
  const found = literal(c);
  if (found) return found;
  if (atLambda(c)) return lambda(c);
  if (c.at('*')) return star(c, start, []);
  if (atBracketedQuery(c)) return { kind: 'subquery', query: c.bracketed(query), span: c.since(start) };
  if (c.at('(')) {
    const items = c.bracketedList((item) => (item.at(')') ? item.fail('an expression') : rowItem(item)));
    const [only] = items;
    if (only && items.length === 1 && !only.alias) return { ...only.expression, span: c.since(start) };
    return { kind: 'row', items, span: c.since(start) };
  }

  const word = c.spelling();
  const isKeyword = !AFTER_A_COLUMN.has(c.spelling(1));
  if (!c.atName() || (isKeyword && RESERVED.has(word)) || c.at('BY', 1)) c.fail('an expression');
  if (word === 'CASE' && isKeyword) return caseExpression(c);
  if (word === 'EXISTS' && atBracketedQuery(c, 1)) {
    c.next();
    return { kind: 'exists', query: c.bracketed(query), span: c.since(start) };
  }
  if (c.take('CAST (', 'TRY_CAST (')) {
    const operand = expression(c);
    c.expect('AS');
    const type = dataType(c);
    c.expect(')');
    return { kind: 'cast', operand, type, isTry: word === 'TRY_CAST', span: c.since(start) };
  }
  if (c.take('STRUCT ( )')) return { kind: 'row', items: [], span: c.since(start) };
  if (c.at('(', 1) && c.take('STRUCT'))
    return { kind: 'row', items: c.bracketedList(aliased), span: c.since(start) };

  const parts = firstNames(c);
  while (c.take('.')) {
    if (c.at('*')) return star(c, start, parts);
    parts.push(identifier(c).name);
  }
  if (c.at('(')) return call(c, start, parts.join('.').toLowerCase());
  return { kind: 'column', parts, span: c.since(start) };
}

/** Only AS names a row's field, so that a missing comma is an error. */
function rowItem(c: Cursor) {
  return { expression: expression(c), alias: c.after('AS', identifier) };
}

function star(c: Cursor, start: number, qualifier: readonly string[]): Star {
  c.expect('*');
  const excepts = c.at('EXCEPT (') && !atBracketedQuery(c, 1) && c.take('EXCEPT');
  const except = excepts ? c.bracketedList(qualifiedName) : [];
  return { kind: 'star', qualifier, except, span: c.since(start) };
}

function atLambda(c: Cursor): boolean {
  return c.at('->', (c.closer() ?? 0) + 1);
}

function lambda(c: Cursor): Lambda {
  const { start } = c;
  const parameters = c.oneOrSeveral(identifier).map(({ name }) => name);
  c.expect('->');
  return { kind: 'lambda', parameters, body: expression(c), span: c.since(start) };
}

function caseExpression(c: Cursor): Case {
  const { start } = c;
  c.expect('CASE');
  const operand = c.at('WHEN') ? undefined : expression(c);
  const branches = [];
  c.expect('WHEN');
  do {
    const when = expression(c);
    c.expect('THEN');
    branches.push({ when, result: expression(c) });
  } while (c.take('WHEN'));
  const otherwise = c.after('ELSE', expression);
  if (!c.take('END')) c.fail(otherwise ? 'END' : 'WHEN, ELSE or END');
  return { kind: 'case', operand, branches, otherwise, span: c.since(start) };
}
