import { decimalOf, typeName } from '../../../core/types.ts';
import { text } from '../../../duck/quote.ts';
import { cast } from '../cast/cast.ts';
import { scalar, simple } from './define.ts';
import { TYPES } from './signature.ts';

const CASTS = [
  'boolean',
  'tinyint',
  'smallint',
  'int',
  'bigint',
  'float',
  'double',
  'decimal',
  'string',
  'binary',
  'date',
  'timestamp',
];

export const miscellany = [
  ...CASTS.map((name) =>
    scalar(
      `${name}(value: any): ${name}`,
      `Short for CAST(value AS ${name.toUpperCase()}).`,
      (call, value) => cast(value, TYPES[name] ?? decimalOf(10, 0), call),
      { shownAs: ([value = '']) => value },
    ),
  ),
  scalar('typeof(value: any): string', 'The name of the type of a value.', (_, { type }) =>
    text(typeName(type)),
  ),
  simple('uuid(): string', 'A random UUID.', () => 'uuid()', { volatile: true }),
  scalar(
    'current_database|current_schema(): string',
    'The database in use.',
    ({ context }) => text(context.environment.database),
    { shownAs: () => 'current_schema()' },
  ),
  simple('current_catalog(): string', 'Always spark_catalog.', () => text('spark_catalog')),
];
