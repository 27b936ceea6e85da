import { HeadpondError, type Span } from '../../core/errors.ts';
import type { DataType, Schema } from '../../core/types.ts';
import { Cursor, qualifiedName, tooDeep } from './grammar/cursor.ts';
import { expression } from './grammar/expression.ts';
import { query } from './grammar/query.ts';
import { statement } from './grammar/statement.ts';
import { dataType, structField } from './grammar/types.ts';
import { located } from './place.ts';
import type { Expression, QualifiedName, Query, Statement } from './tree.ts';

const MAX_LENGTH = 16 * 2 ** 20;
/** Chains such as `a + b + …` grow the tree without nesting the parser, and what reads the tree recurs. */
const MAX_HEIGHT = 400;

/** Statements with semicolons between them. Here and below, an error has a span, a line and a column. */
export function parseScript(text: string): Statement[] {
  return parse(text, (c) => {
    const statements: Statement[] = [];
    while (c.peek()) {
      if (c.take(';')) continue;
      statements.push(statement(c));
      if (!c.atStatementEnd) c.fail('the end of the statement', 'Statements are separated by semicolons.');
    }
    return statements;
  });
}

export const parseStatement = (text: string): Statement => parse(text, statement);
export const parseQuery = (text: string): Query => parse(text, query);
export const parseExpression = (text: string): Expression => parse(text, expression);
export const parseDataType = (text: string): DataType => parse(text, dataType);
export const parseName = (text: string): QualifiedName => parse(text, qualifiedName);

/** `a INT, b STRING`, or `STRUCT<a: INT, b: STRING>`. */
export function parseSchema(text: string): Schema {
  return parse(text, (c) => {
    const type = c.at('STRUCT <') ? dataType(c) : undefined;
    return type?.kind === 'struct' ? type.fields : c.list(structField);
  });
}

function parse<T extends object>(text: string, rule: (c: Cursor) => T): T {
  if (text.length > MAX_LENGTH) {
    throw new HeadpondError('limit', 'This SQL is longer than 16 million characters.', {
      hint: 'Put the data in a file, and read it with read_files.',
    });
  }
  try {
    const c = new Cursor(text);
    const tree = rule(c);
    while (c.take(';'));
    if (c.peek()) c.fail('the end of the text');
    requireShallow(tree, 0);
    return tree;
  } catch (error) {
    throw error instanceof HeadpondError ? located(error, text) : error;
  }
}

function requireShallow(part: object, height: number): void {
  const isNode = 'kind' in part && 'span' in part;
  if (isNode && height >= MAX_HEIGHT) throw tooDeep(part.span as Span);
  if (isNode && part.kind === 'literal') return;
  for (const child of Object.values(part) as unknown[]) {
    if (typeof child === 'object' && child !== null) requireShallow(child, height + Number(isNode));
  }
}
