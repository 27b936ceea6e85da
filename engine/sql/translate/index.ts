/** Spark SQL as DuckDB SQL that gives Spark's answers, in value and in type. */
import { required } from '../../core/errors.ts';
import { type DataType, type Field, field, type Schema } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import type { Bound } from '../../table/format.ts';
import type { Expression, Query, Source } from '../syntax/tree.ts';
import { cast } from './cast/cast.ts';
import { analyse, type Context } from './context.ts';
import type { Environment, InScope, SqlFunction, Typed } from './environment.ts';
import { constantText } from './expression/constant.ts';
import { condition, filter, translate } from './expression/expression.ts';
import { columnName } from './expression/names.ts';
import { bodyValue } from './expression/sql-function.ts';
import { narrowScans } from './query/bounds.ts';
import { queryRows } from './query/query.ts';
import { openRows, storedColumn } from './query/rows.ts';
import { fromSource } from './query/source.ts';
import { type Column, emptyScope, located, type Scope, withColumns } from './scope.ts';
import { floorDivide } from './time/zones.ts';
import { nullOf, typed } from './value.ts';

export { assign } from './cast/assign.ts';
export { cast } from './cast/cast.ts';
export { widerType } from './coercion.ts';
export { isRandom } from './expression/constant.ts';
export type { Environment, InScope, Readable, SqlFunction, Typed } from './environment.ts';
export { type FunctionEntry, listFunctions } from './functions/table.ts';

export function translateQuery(query: Query, environment: Environment): Promise<Relation> {
  return analyse(environment, (context) => {
    const rows = queryRows(query, emptyScope(context));
    const { from, columns } = openRows(rows, context);
    return { sql: selectByName(columns, from), schema: rows.schema };
  });
}

/** A FROM item. The SQL's columns are `schema` and then `hidden`, under their own names. */
export function translateSource(
  source: Source,
  environment: Environment,
): Promise<Relation & { hidden: Schema; qualifier: readonly string[] }> {
  return analyse(environment, (context) => {
    const from = fromSource(source, emptyScope(context));
    const shown = from.columns.filter(({ reach }) => !reach);
    const hidden = from.columns.filter(({ reach }) => reach === 'by-name');
    const fields = (columns: readonly Column[]) => columns.map(({ name, type }) => field(name, type));
    const sql = selectByName([...shown, ...hidden], from.sql());
    return { sql, schema: fields(shown), hidden: fields(hidden), qualifier: shown[0]?.qualifier ?? [] };
  });
}

function selectByName(columns: readonly Column[], from: string): string {
  // DuckDB has no empty name, and `SELECT ''` has one.
  const list = columns.map(({ sql, name }) =>
    name && !name.includes('\0') ? `${sql} AS ${ident(name)}` : sql,
  );
  return `SELECT ${list.join(', ') || 'NULL'} FROM ${from}`;
}

interface Mention {
  readonly relation: InScope;
  readonly field: Field;
}

/** `name` is the column name that Spark would give it. `columns` are those of the relations that it reads. */
type Translated = Typed & { name: string; columns: readonly Mention[] };

export async function translateExpression(
  expression: Expression,
  relations: readonly InScope[],
  environment: Environment,
): Promise<Translated> {
  const [only] = await translateExpressions([expression], relations, environment);
  return required(only, 'a translation');
}

/** They share one scope, which takes as long to set up as the relations are wide. */
export function translateExpressions(
  expressions: readonly Expression[],
  relations: readonly InScope[],
  environment: Environment,
): Promise<Translated[]> {
  return analyse(environment, (context) => {
    const columns = new Set<Mention>();
    const scope = scopeOf(relations, context, (column, mention) => ({
      use() {
        columns.add(mention);
        return column;
      },
    }));
    return expressions.map((expression) => {
      columns.clear();
      const { sql, type } = translate(expression, scope);
      return { sql, type, name: columnName(expression, scope), columns: [...columns] };
    });
  });
}

/** SQL for a boolean, which may be null. */
export function translateCondition(
  expression: Expression,
  relations: readonly InScope[],
  environment: Environment,
): Promise<string> {
  return analyse(environment, (context) => filter(expression, scopeOf(relations, context)));
}

/** What a condition says about `target`, one of `relations`, for skipping files. */
export function boundsOf(
  expression: Expression,
  target: InScope,
  relations: readonly InScope[],
  environment: Environment,
): Promise<Bound[]> {
  return analyse(environment, (context) => {
    const bounds: Bound[] = [];
    const scope = scopeOf(relations, context, (_, { relation, field: { name } }) =>
      relation === target ? { narrow: (bound) => bounds.push({ ...bound, column: name }) } : {},
    );
    condition(expression, scope);
    narrowScans(expression, scope);
    return bounds;
  });
}

/** A constant's value as CAST(… AS STRING) gives it, after a cast to `as`. A timestamp has `epochMillis` too. */
export function evaluateConstant(
  expression: Expression,
  environment: Environment,
  as?: DataType,
): Promise<{ type: DataType; text: string | null; epochMillis?: number }> {
  return analyse(environment, (context) =>
    located(expression.span, () => {
      const given = translate(expression, emptyScope(context));
      const value = as ? cast(given, as, context) : given;
      const text = constantText(value, context);
      if (text === null || value.type.kind !== 'timestamp') return { type: value.type, text };
      const millis = typed(floorDivide(`epoch_us(${value.sql})`, 1000), { kind: 'long' });
      return { type: value.type, text, epochMillis: Number(constantText(millis, context)) };
    }),
  );
}

/** Fails as any call of the function would. */
export async function checkFunction(own: SqlFunction, environment: Environment): Promise<void> {
  const args = own.definition.parameters.map(({ type }) => nullOf(type));
  await analyse(environment, (context) => bodyValue(own, args, context));
}

function scopeOf(
  relations: readonly InScope[],
  context: Context,
  extra?: (value: Typed, mention: Mention) => Partial<Column>,
): Scope {
  const columns = relations.flatMap((relation) => {
    const { alias, qualifier = [], schema, hidden = [] } = relation;
    return [...schema, ...hidden].map((column, i): Column => {
      const own = storedColumn(column, qualifier, (alias ? `${alias}.` : '') + ident(column.name));
      const reach = i < schema.length ? undefined : 'by-name';
      return { ...own, reach, ...extra?.({ sql: own.sql, type: own.type }, { relation, field: column }) };
    });
  });
  return withColumns(emptyScope(context), columns);
}
