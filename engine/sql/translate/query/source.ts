import { HeadpondError } from '../../../core/errors.ts';
import { field, LONG } from '../../../core/types.ts';
import type { Bound } from '../../../table/format.ts';
import type {
  Call,
  FunctionSource,
  LateralView,
  Source,
  TableAlias,
  TableSource,
} from '../../syntax/tree.ts';
import type { Context } from '../context.ts';
import type { Readable } from '../environment.ts';
import { argumentOf } from '../expression/call.ts';
import { type Column, located, type Rows, type Scope, subqueryScope, withColumns } from '../scope.ts';
import { invalid } from '../value.ts';
import { generate, isGenerator } from './generate.ts';
import { fromJoin } from './join.ts';
import { pivotRows, unpivotFrom } from './pivot.ts';
import { queryRows, renamed } from './query.ts';
import { aliasFor, openRows, Steps, storedColumn } from './rows.ts';

export interface From {
  readonly columns: readonly Column[];
  /** A FROM item. Ask for it after WHERE has narrowed the columns. */
  sql(): string;
}

export function oneRow(context: Context): From {
  const sql = `(SELECT 1 AS ${context.freshName()})`;
  return { columns: [], sql: () => sql };
}

/** `beside` is what LATERAL can see: the columns to its left. */
export function fromSource(source: Source, base: Scope, beside: readonly Column[] = []): From {
  const { context } = base;
  const lateral = () => subqueryScope(withColumns(base, beside));
  return located(source.span, () => {
    switch (source.kind) {
      case 'table':
        return aliased(fromTable(source, base), source.alias);
      case 'function':
        return aliased(fromFunction(source, source.lateral ? lateral() : base), source.alias);
      case 'derived':
        return aliased(
          fromRows(queryRows(source.query, source.lateral ? lateral() : base), context),
          source.alias,
        );
      case 'join':
        return fromJoin(source, base);
      case 'lateral-view':
        return fromLateralView(source, base);
      case 'pivot':
        return aliased(fromRows(pivotRows(source, base), context), source.alias);
      case 'unpivot':
        return aliased(unpivotFrom(source, base), source.alias);
    }
  });
}

function fromRows(rows: Rows, context: Context, qualifier?: readonly string[]): From {
  const { from, columns } = openRows(rows, context, qualifier);
  return { columns, sql: () => from };
}

function aliased(from: From, alias: TableAlias | undefined): From {
  if (!alias) return from;
  const shown = renamed(
    from.columns.filter(({ reach }) => !reach),
    alias.name,
    alias.columns,
  );
  const columns = [...shown, ...from.columns.filter(({ reach }) => reach === 'by-name')];
  return { ...from, columns: columns.map((column) => ({ ...column, qualifier: [alias.name.name] })) };
}

function fromTable(source: TableSource, { context, commonTables }: Scope): From {
  const { parts } = source.name;
  const common = parts.length === 1 ? commonTables.get(parts.join().toLowerCase()) : undefined;
  if (!common)
    return fromReadable(
      context.waitFor(source, () => context.environment.table(source)),
      source,
      parts,
      context,
    );
  if (source.asOf || source.stream)
    throw invalid(`${parts.join()} is defined by WITH, so it has no history to travel in or to stream.`);
  return fromRows({ ...common, sql: `SELECT * FROM ${common.sql}` }, context, parts);
}

function fromReadable(
  readable: Readable,
  { span }: Source,
  typed: readonly string[],
  context: Context,
): From {
  const { schema, hidden = [], qualifier = typed } = readable;
  const bounds: Bound[] = [];
  const columns = [...schema, ...hidden].map((column, i): Column => ({
    ...storedColumn(column, qualifier, context.freshName()),
    reach: i < schema.length ? undefined : 'by-name',
    narrow: (bound) => bounds.push({ ...bound, column: column.name }),
  }));
  // Only the declared columns are let through, so that no other name can capture a reference.
  const list = columns.map(({ sql }) => sql).join(', ') || `1 AS ${context.freshName()}`;
  const alias = aliasFor(columns, context);
  const read = () => context.waitFor(`${alias} ${span.start}`, () => readable.read(bounds));
  return { columns, sql: () => `(SELECT ${list} FROM (${located(span, read)}) ${alias})` };
}

function fromFunction(source: FunctionSource, scope: Scope): From {
  const { context } = scope;
  const call: Call = { ...source, kind: 'call' };
  if (source.name === 'range') return fromRows(rangeRows(source, scope), context);
  if (isGenerator(call)) {
    const steps = new Steps(context);
    const columns = generate(call, [], false, scope, steps);
    return { columns, sql: () => `(SELECT ${steps.items.join(', ')})` };
  }
  const readable = context.waitFor(source, () => context.environment.tableFunction(source));
  if (readable) return fromReadable(readable, source, [], context);
  throw new HeadpondError('unsupported', `The table function ${source.name} is unknown, or not supported.`);
}

function rangeRows({ args, named }: FunctionSource, scope: Scope): Rows {
  const numbers = args.map((arg) => argumentOf(arg, scope, LONG, 'range').constant());
  if (
    named.length > 0 ||
    numbers.length === 0 ||
    numbers.length > 4 ||
    numbers.includes(null) ||
    numbers[2] === '0'
  ) {
    throw invalid('range takes an end, or a start, an end and a step that is not zero.');
  }
  return { sql: `SELECT * FROM range(${numbers.slice(0, 3).join(', ')})`, schema: [field('id', LONG)] };
}

function fromLateralView(
  { source, generator, outer, table, columns: names }: LateralView,
  base: Scope,
): From {
  const from = fromSource(source, base);
  const steps = new Steps(base.context);
  const columns = generate(generator, names, outer, withColumns(base, from.columns), steps);
  const qualifier = table ? [table.name] : [];
  return {
    columns: [...from.columns, ...columns.map((column) => ({ ...column, qualifier }))],
    sql: () => steps.over(from.sql()),
  };
}
