import { unsupported } from '../../../core/errors.ts';
import type { CreateFunction, DropFunction, Parameter } from '../tree.ts';
import { type Cursor, identifier, qualifiedName, string, syntaxError, type Unplaced } from './cursor.ts';
import { expression } from './expression.ts';
import { dataType } from './types.ts';

const NOT_SQL = 'A function that is not written in SQL';
const TRAITS = ['LANGUAGE SQL', 'DETERMINISTIC', 'NOT DETERMINISTIC', 'CONTAINS SQL', 'READS SQL DATA'];

export function createFunction(
  c: Cursor,
  start: number,
  flags: Pick<CreateFunction, 'temporary' | 'orReplace' | 'ifNotExists'>,
): Unplaced<CreateFunction> {
  const name = qualifiedName(c);
  if (c.at('AS')) throw unsupported(NOT_SQL, { span: c.here });
  const parameters = c.take('( )') ? [] : c.bracketedList(parameter);
  if (new Set(parameters.map((own) => own.name.toLowerCase())).size < parameters.length)
    throw syntaxError('Two parameters have the same name.', c.since(start));
  c.refuse('RETURNS TABLE', 'Use a view.');
  const returns = c.after('RETURNS', dataType);
  while (c.take(...TRAITS) || c.after('COMMENT', string) !== undefined);
  if (c.at('LANGUAGE')) throw unsupported(NOT_SQL, { span: c.here });
  c.expect('RETURN');
  for (const word of ['SELECT', 'WITH']) {
    if (c.at(word))
      throw unsupported('A query in a function', { span: c.here, hint: 'Write RETURN and an expression.' });
  }
  const body = expression(c);
  return { kind: 'create-function', name, ...flags, parameters, returns, body };
}

function parameter(c: Cursor): Parameter {
  const found = { name: identifier(c).name, type: dataType(c), fallback: c.after('DEFAULT', expression) };
  c.after('COMMENT', string);
  return found;
}

export function dropFunction(c: Cursor): Unplaced<DropFunction> {
  const temporary = c.take('TEMPORARY');
  c.expect('FUNCTION');
  const ifExists = c.take('IF EXISTS');
  return { kind: 'drop-function', temporary, ifExists, name: qualifiedName(c) };
}
