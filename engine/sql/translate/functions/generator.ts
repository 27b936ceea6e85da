import { arrayOf, INT, sameType, typeName, VOID } from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { mapList } from '../share.ts';
import { unitSize } from '../time/fields.ts';
import { floorDivide } from '../time/zones.ts';
import { invalid, nullOf, structValue, typed, type Value } from '../value.ts';
import { type Argument, type Call, generator } from './define.ts';

function explode({ name }: Call, { sql, type }: Value): Value {
  const row = (item: string, position: string) => {
    const members: [string, Value][] = name.startsWith('pos') ? [['pos', typed(`${position} - 1`, INT)]] : [];
    if (type.kind === 'array') members.push(['col', { sql: item, type: type.element }]);
    if (type.kind === 'map')
      members.push(
        ['key', { sql: `${item}.key`, type: type.key }],
        ['value', { sql: `${item}.value`, type: type.value }],
      );
    return structValue(members);
  };
  const rows = mapList(
    type.kind === 'map' ? `map_entries(${sql})` : sql,
    (item, position) => row(item, position).sql,
  );
  return { sql: rows, type: arrayOf(row('item', 'position').type) };
}

function inline({ name }: Call, value: Value): Value {
  if (value.type.kind === 'array' && value.type.element.kind === 'struct') return value;
  throw invalid(`${name} takes an array of structs, not ${typeName(value.type)}.`);
}

function stack(call: Call, count: Argument, ...values: Value[]): Value {
  const height = Number(count.constant());
  if (!(height > 0)) throw invalid('stack takes a number of rows that is 1 or more.');
  const width = Math.ceil(values.length / height);
  const types = Array.from({ length: width }, (_, column) => {
    const [first = VOID, ...others] = values
      .filter(({ type }, i) => i % width === column && type.kind !== 'void')
      .map(({ type }) => type);
    const other = others.find((type) => !sameType(type, first));
    if (other)
      throw invalid(`Column ${column + 1} of stack has both ${typeName(first)} and ${typeName(other)}.`);
    return first;
  });
  const row = (at: number) =>
    structValue(
      types.map((type, i) => [`col${i}`, cast(values[at * width + i] ?? nullOf(VOID), type, call)]),
    );
  return {
    sql: `[${Array.from({ length: height }, (_, at) => row(at).sql).join(', ')}]`,
    type: arrayOf(row(0).type),
  };
}

function durationOf(duration: Argument): number {
  const written = duration.constant() ?? '';
  const parts = [
    ...written.matchAll(/(-?\d+)\s+(week|day|hour|minute|second|millisecond|microsecond)s?\b/gi),
  ];
  if (
    parts
      .map(([part]) => part)
      .join('')
      .replace(/\s/g, '') !== written.replace(/^\s*interval|\s/gi, '') ||
    parts.length === 0
  ) {
    throw invalid(
      `${written} is not a length of time for a window.`,
      `Write it as '10 minutes', in weeks or smaller units.`,
    );
  }
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (unitSize(unit).micros ?? 0), 0);
}

function timeWindows(_: Call, time: Value, length: Argument, slide?: Argument, offset?: Argument): Value {
  const [size, step, shift] = [
    durationOf(length),
    durationOf(slide ?? length),
    offset ? durationOf(offset) : 0,
  ];
  if (step <= 0 || step > size || Math.abs(shift) >= step)
    throw invalid('A window must slide by no more than its length, and be offset by less than it slides.');
  const at = (micros: string) => ({
    sql: `${time.type.kind === 'timestamp' ? 'make_timestamptz' : 'make_timestamp'}(${micros})`,
    type: time.type,
  });
  const row = (start: string) =>
    structValue([
      [
        'window',
        structValue([
          ['start', at(start)],
          ['end', at(`${start} + ${size}`)],
        ]),
      ],
    ]);
  const latest = `${floorDivide(`(epoch_us(${time.sql}) - (${shift}))`, step)} * ${step} + (${shift})`;
  return {
    sql: mapList(`range(${latest}, epoch_us(${time.sql}) - ${size}, -${step})`, (start) => row(start).sql),
    type: arrayOf(row('start').type),
  };
}

export const generators = [
  generator(
    'window(time: timestamp|timestamp_ntz, length: string, slide?: string, offset?: string): rows',
    'A row for each time window that holds a time. In GROUP BY, it adds the struct column window, with start and end.',
    timeWindows,
  ),
  generator(
    'explode|explode_outer(items: array|map): rows',
    'A row for each element or entry. The outer form gives a row of NULLs for none.',
    explode,
  ),
  generator(
    'posexplode|posexplode_outer(items: array|map): rows',
    'As explode, with each position, from 0.',
    explode,
  ),
  generator(
    'inline|inline_outer(structs: array): rows',
    'A row for each struct, with its fields as columns.',
    inline,
  ),
  generator('stack(rows: int, ...values: any): rows', 'Lays values out in a number of rows.', stack),
];
