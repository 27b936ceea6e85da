import { sameName } from '../../../core/schema.ts';
import type { Join } from '../../syntax/tree.ts';
import { compare, unify } from '../expression/comparison.ts';
import { filter } from '../expression/expression.ts';
import { type Column, type Scope, withColumns } from '../scope.ts';
import { invalid } from '../value.ts';
import { narrowScans } from './bounds.ts';
import { Steps } from './rows.ts';
import { type From, fromSource } from './source.ts';

export function fromJoin(join: Join, base: Scope): From {
  const left = fromSource(join.left, base);
  const right = fromSource(join.right, base, left.columns);
  const keepsRight = join.type !== 'semi' && join.type !== 'anti';
  const joined = (on: string) => {
    const type = join.type === 'cross' ? 'INNER' : join.type.toUpperCase();
    const rightSide = join.right.kind === 'join' ? `(SELECT * FROM ${right.sql()})` : right.sql();
    return `${left.sql()} ${type} JOIN ${rightSide} ON ${on}`;
  };
  const shown = (side: From) => side.columns.filter(({ reach }) => !reach);
  const common = () =>
    shown(left)
      .map(({ name }) => name)
      .filter((name) => shown(right).some((c) => sameName(c.name, name)));
  const names = join.natural ? common() : join.using?.map(({ name }) => name);
  if (!names) {
    const scope = withColumns(base, [...left.columns, ...right.columns]);
    const on = join.on ? filter(join.on, scope) : 'true';
    if (join.on && join.type === 'inner') narrowScans(join.on, scope);
    return { columns: keepsRight ? scope.columns : left.columns, sql: () => joined(on) };
  }

  const { timeZone, environment } = base.context;
  environment.onJoin?.(join, names);
  const pairs = names.map(
    (name) => [usingColumn(shown(left), name, 'left'), usingColumn(shown(right), name, 'right')] as const,
  );
  const on = pairs.map(([a, b]) => compare('=', a, b, timeZone).sql).join(' AND ') || 'true';
  const steps = new Steps(base.context);
  const merged = pairs.map(([a, b]): Column => {
    if (join.type !== 'full') return join.type === 'right' ? b : a;
    const { type, values } = unify([a, b], `The two columns named ${a.name}`, timeZone);
    return {
      name: a.name,
      qualifier: [],
      type,
      sql: steps.add(`coalesce(${values[0].sql}, ${values[1].sql})`),
    };
  });
  const keys = pairs.flat();
  const others = [...left.columns, ...(keepsRight ? right.columns : [])].filter(
    (column) => !merged.includes(column),
  );
  const columns = others.map((column): Column =>
    keys.includes(column) ? { ...column, reach: 'by-qualifier' } : column,
  );
  return { columns: [...merged, ...columns], sql: () => steps.over(joined(on)) };
}

function usingColumn(columns: readonly Column[], name: string, side: string): Column {
  const column = columns.find((c) => sameName(c.name, name));
  if (column) return column;
  throw invalid(
    `The ${side} side of the join has no column named ${name}.`,
    `Its columns are ${columns.map((c) => c.name).join(', ')}.`,
  );
}
