import { type DataType, type Field, isIntegral, type Schema } from '../../../core/types.ts';
import type { ColumnStatistics, FileStatistics } from '../../../codecs/parquet/statistics.ts';
import type { Metadata } from '../log/actions.ts';
import { layoutOf } from '../metadata/layout.ts';
import { STATISTICS_COLUMNS } from '../metadata/properties.ts';

/** Long enough to keep a UUID whole. */
const STRING_PREFIX = 64;

/** A field whose statistics are kept, or a struct that has some. */
interface Indexed {
  /** Its physical name, as JSON. */
  readonly name: string;
  readonly type: DataType;
  readonly members?: readonly Indexed[];
  readonly path: string;
}

const indexedFields = new WeakMap<Metadata, readonly Indexed[]>();

/** The `stats` of a new file. Built as text, so that no bound passes through a float. */
export function formatStatistics(metadata: Metadata, { rows, columns }: FileStatistics): string {
  const byPath = new Map(columns.map((column) => [column.path.join('\0'), column]));
  /** The least values, the greatest and the counts of nulls. */
  const objects = (fields: readonly Indexed[]): (string | undefined)[] => {
    const all: string[][] = [[], [], []];
    for (const { name, type, members, path } of fields) {
      const column = byPath.get(path);
      const [min, max] = (column && bounds(column, type)) ?? [];
      (members ? objects(members) : [min, max, column?.nulls?.toString()]).forEach((value, i) => {
        if (value !== undefined) all[i]?.push(`${name}:${value}`);
      });
    }
    return all.map((pairs) => (pairs.length > 0 ? `{${pairs.join(',')}}` : undefined));
  };
  const [minValues = '{}', maxValues = '{}', nullCount = '{}'] = objects(indexedOf(metadata));
  return `{"numRecords":${rows},"minValues":${minValues},"maxValues":${maxValues},"nullCount":${nullCount}}`;
}

/** Worked out once, since a write can have thousands of files. */
function indexedOf(metadata: Metadata): readonly Indexed[] {
  const known = indexedFields.get(metadata);
  if (known) return known;
  const { dataColumns, physicalName } = layoutOf(metadata);
  const leaves = indexedLeaves(metadata);
  const within = (fields: Schema, parent: readonly string[]): Indexed[] =>
    fields.flatMap((field) => {
      const [{ type }, steps] = [field, [...parent, physicalName(field)]];
      const members = type.kind === 'struct' ? within(type.fields, steps) : undefined;
      const name = JSON.stringify(physicalName(field));
      return members || leaves.has(field) ? { name, type, members, path: steps.join('\0') } : [];
    });
  const indexed = within(dataColumns, []);
  indexedFields.set(metadata, indexed);
  return indexed;
}

export function indexedLeaves(metadata: Metadata): ReadonlySet<Field> {
  const leaves = (fields: Schema, parent: string): [name: string, field: Field][] =>
    fields.flatMap((field) => {
      const name = `${parent}${field.name.toLowerCase()}.`;
      return field.type.kind === 'struct' ? leaves(field.type.fields, name) : [[name, field]];
    });
  const all = leaves(layoutOf(metadata).dataColumns, '');
  const named = metadata.configuration[STATISTICS_COLUMNS]
    ?.split(',')
    .map((name) => `${name.trim().replaceAll('`', '').toLowerCase()}.`);
  const count = Number(metadata.configuration['delta.dataSkippingNumIndexedCols'] ?? 32);
  const chosen = all.filter(([name], i) =>
    named ? named.some((n) => name.startsWith(n)) : count < 0 || i < count,
  );
  return new Set(chosen.map(([, field]) => field));
}

/** Both ends as JSON, or neither: some readers take one missing end for a column of nulls. */
function bounds({ min, max }: ColumnStatistics, type: DataType): [string, string] | undefined {
  if (min === undefined || max === undefined) return undefined;
  const [low, high] =
    type.kind === 'string' ? [stringFloor(min), stringCeiling(max)] : [bound(min, type), bound(max, type)];
  return low === undefined || high === undefined ? undefined : [low, high];
}

function stringFloor(min: string): string {
  return JSON.stringify(min.length <= STRING_PREFIX ? min : Array.from(min).slice(0, STRING_PREFIX).join(''));
}

function stringCeiling(max: string): string | undefined {
  const characters = max.length <= STRING_PREFIX ? [] : Array.from(max);
  if (characters.length <= STRING_PREFIX) return JSON.stringify(max);
  const next = characters[STRING_PREFIX] ?? '';
  if (next === '\u{10FFFF}') return undefined;
  return JSON.stringify(
    characters.slice(0, STRING_PREFIX).join('') + (next < '\x7f' ? '\x7f' : '\u{10FFFF}'),
  );
}

function bound(value: string, type: DataType): string | undefined {
  if (isIntegral(type)) return value;
  switch (type.kind) {
    case 'decimal':
      return value.replace(/^(-?)\./, (_, sign: string) => `${sign}0.`);
    case 'float':
    case 'double': {
      const number = type.kind === 'float' ? Math.fround(Number(value)) : Number(value);
      if (!Number.isFinite(number)) return undefined;
      return Object.is(number, -0) ? '-0.0' : String(number).replace(/^-?\d+$/, '$&.0');
    }
    case 'date':
      return /^\d{4}-\d\d-\d\d$/.test(value) ? `"${value}"` : undefined;
    case 'timestamp':
    case 'timestamp_ntz': {
      const [, day, time, fraction = ''] = /^(\d{4}-\d\d-\d\d) ([\d:]{8})(?:\.(\d+))?$/.exec(value) ?? [];
      const digits = fraction.padEnd(fraction.length > 3 ? 6 : 3, '0');
      return day && `"${day}T${time}.${digits}${type.kind === 'timestamp' ? 'Z' : ''}"`;
    }
    default:
      return undefined;
  }
}
