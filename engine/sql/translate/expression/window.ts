import { sameName } from '../../../core/schema.ts';
import { isNumeric, typeName } from '../../../core/types.ts';
import type { Call, Frame, FrameBound, SortKey, WindowSpec } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import { isDatetime } from '../coercion.ts';
import { located, type Scope } from '../scope.ts';
import { invalid, invalidAt, type Value } from '../value.ts';
import { sortable } from './comparison.ts';
import { constantText, isConstant } from './constant.ts';
import { translate } from './expression.ts';

export function sortKey(value: Value, { descending, nulls }: Omit<SortKey, 'expression'>): string {
  return `${sortable(value)} ${direction({ descending, nulls })}`;
}

export function direction({ descending, nulls }: Omit<SortKey, 'expression'>): string {
  return `${descending ? 'DESC' : 'ASC'} NULLS ${(nulls ?? (descending ? 'last' : 'first')).toUpperCase()}`;
}

/** Follows `OVER name` to its definition. */
export function resolveWindow(spec: WindowSpec, scope: Scope): WindowSpec {
  const named = scope.windows?.named ?? [];
  let found = spec;
  for (let steps = 0; found.base; steps++) {
    const { name, span } = found.base;
    const next = named.find((window) => sameName(window.name.name, name));
    if (!next || steps > named.length)
      throw invalidAt(span, `There is no window named ${name}.`, 'Define it in a WINDOW clause.');
    found = next.spec;
  }
  return found;
}

/** What goes in the brackets of OVER. */
export function windowClause({ name }: Call, spec: WindowSpec, needsOrder: boolean, scope: Scope): string {
  const { partitionBy, orderBy, frame, span } = resolveWindow(spec, scope);
  if (needsOrder && orderBy.length === 0) throw invalid(`${name} needs a window with ORDER BY.`);
  const isRunning =
    frame?.unit === 'rows' && frame.start.kind === 'unbounded-preceding' && frame.end.kind === 'current-row';
  if (needsOrder && frame && name !== 'nth_value' && (!isRunning || name === 'lag' || name === 'lead'))
    throw invalid(`${name} takes no window frame.`);
  const keys = orderBy.map((key) => ({ ...key, value: translate(key.expression, scope) }));
  return [
    partitionBy.length > 0 &&
      `PARTITION BY ${partitionBy.map((key) => translate(key, scope).sql).join(', ')}`,
    keys.length > 0 && `ORDER BY ${keys.map((key) => sortKey(key.value, key)).join(', ')}`,
    frame &&
      located(span, () =>
        frameClause(
          frame,
          keys.map((key) => key.value),
          scope,
        ),
      ),
  ]
    .filter(Boolean)
    .join(' ');
}

const EDGES = ['unbounded-preceding', 'preceding', 'current-row', 'following', 'unbounded-following'];

function frameClause({ unit, start, end }: Frame, keys: readonly Value[], scope: Scope): string {
  if (
    start.kind === 'unbounded-following' ||
    end.kind === 'unbounded-preceding' ||
    EDGES.indexOf(start.kind) > EDGES.indexOf(end.kind)
  )
    throw invalid('This window frame ends before it starts.');
  const isWhole = start.kind === 'unbounded-preceding' && end.kind === 'unbounded-following';
  if (unit === 'range' && keys.length === 0 && !isWhole)
    throw invalid('A RANGE frame needs a window with ORDER BY.');
  const bound = (edge: FrameBound) => {
    if (!('offset' in edge)) return edge.kind.replace('-', ' ').toUpperCase();
    if (!isConstant(edge.offset, scope)) throw invalid('The size of a window frame must be a constant.');
    const offset = translate(edge.offset, scope);
    if (unit === 'range') return `${rangeOffset(offset, keys, scope)} ${edge.kind.toUpperCase()}`;
    const rows = offset.type.kind === 'integer' ? constantText(offset, scope.context) : null;
    if (rows === null) throw invalid('The size of a ROWS frame must be an int.');
    return `${Math.abs(Number(rows))} ${(edge.kind === 'preceding') === Number(rows) >= 0 ? 'PRECEDING' : 'FOLLOWING'}`;
  };
  return `${unit.toUpperCase()} BETWEEN ${bound(start)} AND ${bound(end)}`;
}

function rangeOffset(offset: Value, [key, ...others]: readonly Value[], scope: Scope): string {
  if (!key || others.length > 0) throw invalid('A RANGE frame with a size needs exactly one ORDER BY key.');
  if (isNumeric(key.type) && isNumeric(offset.type)) return cast(offset, key.type, scope.context).sql;
  if (key.type.kind === 'date' && offset.type.kind === 'integer') return `to_days(${offset.sql})`;
  if (isDatetime(key.type) && offset.type.kind === 'interval') return offset.sql;
  throw invalid(`A RANGE frame over ${typeName(key.type)} cannot be measured in ${typeName(offset.type)}.`);
}
