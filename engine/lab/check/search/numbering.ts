import { HeadpondError } from '../../../core/errors.ts';
import { textMetadata } from '../../../core/fields.ts';
import { findField, hasName } from '../../../core/schema.ts';
import { type DataType, digitsOf, isFloating } from '../../../core/types.ts';
import { duckType } from '../../../duck/types.ts';
import { BOUNDED_TEXT } from '../../../sql/metadata.ts';
import type { KeyPart } from './meaning.ts';
import type { Subject } from './subject.ts';

/* Each delivery gets its own key, by numbering one part of it, so that all of them run in the same few commits. */

const DIGITS = 6;
const FIRST_DAY = `DATE '2000-01-01'`;

function holdsNumbers(type: DataType): boolean {
  return type.kind === 'string' || isDay(type) || isFloating(type) || (digitsOf(type)?.whole ?? 0) >= DIGITS;
}

function isDay({ kind }: DataType): boolean {
  return kind === 'date' || kind.startsWith('timestamp');
}

export function keyOfNumber(sql: string, type: DataType): string {
  return `CAST(${isDay(type) ? `${FIRST_DAY} + CAST(${sql} AS INTEGER)` : sql} AS ${duckType(type)})`;
}

export function numberOfKey(sql: string, type: DataType): string {
  return `TRY_CAST(${isDay(type) ? `CAST(${sql} AS DATE) - ${FIRST_DAY}` : sql} AS INTEGER)`;
}

/** The parts that have room for the numbers. One that is also a partition comes last, since each value makes a folder. */
export function numberedParts(
  { judged: { definition } }: Subject,
  key: readonly KeyPart[],
): [KeyPart, ...KeyPart[]] {
  const isPartition = ({ column }: KeyPart) => hasName(definition.partitionBy, column);
  const [first, ...rest] = key
    .filter(({ column, leaves }) => {
      const stored = findField(definition.schema, column);
      const width = stored && /\d+/.exec(textMetadata(stored, BOUNDED_TEXT) ?? '')?.[0];
      return (
        [...leaves, ...(stored ? [stored] : [])].every(({ type }) => holdsNumbers(type)) &&
        Number(width ?? DIGITS) >= DIGITS
      );
    })
    .sort((a, b) => Number(isPartition(a)) - Number(isPartition(b)));
  if (first && !isPartition(first)) return [first, ...rest];
  const names = key.map(({ column }) => column).join(', ');
  throw new HeadpondError(
    'unsupported',
    `The check makes up thousands of keys, and ${names} cannot hold them.`,
    {
      hint: `It needs a part of the key that is no partition, and has room for ${DIGITS} digits. Check the job on a copy of the table with a wider key.`,
    },
  );
}
