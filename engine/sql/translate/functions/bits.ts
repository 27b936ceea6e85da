import { LONG } from '../../../core/types.ts';
import { shift, widthOf } from '../expression/arithmetic.ts';
import { as, choose, fail, ifPresent } from '../value.ts';
import { scalar, simple } from './define.ts';

export const bits = [
  scalar('shiftleft(x: int|bigint, bits: int): int|bigint', 'Shifts bits to the left.', (_, x, bits) =>
    shift('<<', x, bits.sql),
  ),
  scalar(
    'shiftright(x: int|bigint, bits: int): int|bigint',
    'Shifts bits to the right, keeping the sign.',
    (_, x, bits) => shift('>>', x, bits.sql),
  ),
  scalar(
    'shiftrightunsigned(x: int|bigint, bits: int): int|bigint',
    'Shifts bits to the right, filling with zeros.',
    (_, x, bits) => shift('>>>', x, bits.sql),
  ),
  simple(
    'bit_count(x: integral|boolean): int',
    'How many bits are set, out of 64.',
    (x) => `bit_count(${as(x, LONG)})`,
  ),
  scalar(
    'bit_get|getbit(x: integral, position: int): tinyint',
    'The bit at a position, from 0 on the right.',
    (_, x, { sql: at }) => {
      const width = widthOf(x.type);
      return choose(
        `${at} < 0 OR ${at} >= ${width}`,
        ifPresent([x.sql], fail`There is no bit at position ${at}.`),
        `(${as(x.sql, LONG)} >> ${at}) & 1`,
      );
    },
  ),
];
