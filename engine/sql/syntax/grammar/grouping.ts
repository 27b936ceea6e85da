import { HeadpondError } from '../../../core/errors.ts';
import type { Expression, GroupBy, Grouping } from '../tree.ts';
import { type Cursor, lowerCase } from './cursor.ts';
import { expression } from './expression.ts';

type Sets = Grouping['sets'];

const MAX_CUBE_COLUMNS = 12;

export function groupBy(c: Cursor): GroupBy {
  if (c.take('ALL')) return 'all';
  const { start } = c;
  const items = c.list(() => grouping(c) ?? (c.take('( )') ? noColumns(c, start) : expression(c)));
  const plain = items.filter((item): item is Expression => !('sets' in item));
  if (plain.length < items.length) return items;
  if (c.take('WITH')) {
    return [
      {
        kind: lowerCase(c.expect('ROLLUP', 'CUBE')),
        sets: plain.map((item) => [item]),
        span: c.since(start),
      },
    ];
  }
  // In `a, b GROUPING SETS (…)` the sets alone decide.
  const sets = c.at('GROUPING SETS') ? grouping(c) : undefined;
  return sets ? [sets] : items;
}

function noColumns(c: Cursor, start: number): Grouping {
  return { kind: 'grouping-sets', sets: [[]], span: c.since(start) };
}

function grouping(c: Cursor): Grouping | undefined {
  const { start } = c;
  const word = c.at('(', 1) ? c.choose('ROLLUP', 'CUBE') : undefined;
  if (word) return { kind: lowerCase(word), sets: c.bracketedList(columnSet), span: c.since(start) };
  if (!c.take('GROUPING SETS')) return undefined;
  const sets = c.bracketedList(() => {
    const inner = c.nested(grouping);
    return inner ? expanded(inner) : [columnSet(c)];
  });
  return { kind: 'grouping-sets', sets: sets.flat(), span: c.since(start) };
}

function columnSet(c: Cursor): Expression[] {
  if (c.take('( )')) return [];
  const item = expression(c);
  return item.kind === 'row' ? item.items.map((each) => each.expression) : [item];
}

function expanded({ kind, sets, span }: Grouping): Sets {
  if (kind === 'grouping-sets') return sets;
  if (kind === 'rollup') return [...sets.map((_, i) => sets.slice(0, sets.length - i).flat()), []];
  if (sets.length > MAX_CUBE_COLUMNS) {
    throw new HeadpondError('limit', `CUBE takes at most ${MAX_CUBE_COLUMNS} columns.`, { span });
  }
  return sets.reduceRight<Sets>((later, set) => [...later.map((rest) => [...set, ...rest]), ...later], [[]]);
}
