import { asHeadpondError, HeadpondError, type Span } from '../../../core/errors.ts';
import { findField } from '../../../core/schema.ts';
import { defaultOf, identityRule } from '../../../core/supplied-values.ts';
import { BOOLEAN, type DataType, type Field, VOID } from '../../../core/types.ts';
import { raise } from '../../../duck/errors.ts';
import { text } from '../../../duck/quote.ts';
import { typedNull } from '../../../duck/types.ts';
import { parseExpression } from '../../syntax/parse.ts';
import type { Expression, Query } from '../../syntax/tree.ts';
import { type Environment, type InScope, translateExpression } from '../../translate/index.ts';
import { stored } from './target.ts';

// Column defaults and identity columns, as statements see them. A null in an identity column asks the format for a value.

/** Whether it is the word DEFAULT. As in Spark, a column of that name comes first. */
export function isDefault(value: Expression, scope: readonly InScope[] = []): boolean {
  return (
    value.kind === 'column' &&
    value.parts.join('.').toUpperCase() === 'DEFAULT' &&
    !scope.some(({ schema }) => findField(schema, 'default'))
  );
}

/** SQL for a column's default, which is null if it has none. */
export async function defaultSql(environment: Environment, column: Field): Promise<string> {
  const written = defaultOf(column);
  if (written === undefined) return typedNull(column.type);
  try {
    return await storedDefault(environment, parseExpression(written), column);
  } catch (cause) {
    // Its span points into the default, not into the user's statement.
    const error = asHeadpondError(cause);
    throw error.reworded(`In the default of ${column.name}, ${written}: ${error.message}`);
  }
}

export async function requireFittingDefault(
  environment: Environment,
  value: Expression,
  column: Field,
): Promise<void> {
  await environment.duck.run(`SELECT ${await storedDefault(environment, value, column)}`);
}

async function storedDefault(environment: Environment, value: Expression, column: Field): Promise<string> {
  const refuse = () =>
    Promise.reject(new HeadpondError('invalid', 'A default cannot read a table.', { span: value.span }));
  const typed = await translateExpression(value, [], {
    ...environment,
    table: refuse,
    tableFunction: refuse,
  });
  return stored({ environment }, typed, column, { span: value.span });
}

/** The SQL of a value that a statement gives for a new row, if the column may take one. */
export function explicit(sql: string, column: Field, span: Span): string {
  const identity = identityRule(column);
  if (!identity) return sql;
  const hint = 'Leave it out of the list of columns, or write DEFAULT.';
  if (!identity.allowsValues)
    throw new HeadpondError(
      'invalid',
      `${column.name} is GENERATED ALWAYS AS IDENTITY, and takes no value.`,
      { hint, span },
    );
  return `coalesce(${sql}, ${raise('bad-data', text(`The identity column ${column.name} cannot take NULL. ${hint}`))})`;
}

export function requireUpdatable(column: Field, span: Span): void {
  if (identityRule(column))
    throw new HeadpondError('invalid', `The identity column ${column.name} cannot be updated.`, { span });
}

/** A column of VALUES that has the word DEFAULT. */
export interface Marked {
  readonly position: number;
  readonly isInEveryRow: boolean;
}

/** The query with NULL for each DEFAULT, and for each of `marked` a last column that is true where the word stood. */
export function markDefaults(query: Query): { query: Query; marked: Marked[] } {
  const { body } = query;
  if (body.kind !== 'values') return { query, marked: [] };
  const [first = []] = body.rows;
  const marked = first.flatMap((_, position) => {
    const { length } = body.rows.filter((row) => row[position] && isDefault(row[position]));
    return length > 0 ? { position, isInEveryRow: length === body.rows.length } : [];
  });
  if (marked.length === 0 || body.rows.some(({ length }) => length !== first.length))
    return { query, marked: [] };
  const literal = (type: DataType, written: string): Expression => ({
    kind: 'literal',
    type,
    text: written,
    span: body.span,
  });
  const rows = body.rows.map((row) => [
    ...row.map((cell) => (isDefault(cell) ? literal(VOID, 'NULL') : cell)),
    ...marked.map(({ position }) => literal(BOOLEAN, String(row[position] && isDefault(row[position])))),
  ]);
  return { query: { ...query, body: { ...body, rows } }, marked };
}
