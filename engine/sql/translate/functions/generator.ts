import { arrayOf, INT, sameType, typeName, VOID } from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { mapList } from '../share.ts';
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

export const generators = [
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
