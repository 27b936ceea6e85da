import type { DataType } from '../../../core/types.ts';
import { decimalBytes } from '../avro/schema.ts';
import { CONVERTED, ELEMENT, TYPE } from '../../parquet/footer.ts';
import type { Recoder } from '../../parquet/recode.ts';

export function hasDecimal(type: DataType): boolean {
  if (type.kind === 'array') return hasDecimal(type.element);
  if (type.kind === 'map') return hasDecimal(type.value);
  return type.kind === 'struct'
    ? type.fields.some((member) => hasDecimal(member.type))
    : type.kind === 'decimal';
}

/**
 * Hudi stores a decimal in the fewest bytes that its precision needs. DuckDB writes a Parquet integer or 16
 * bytes, and when Hudi on Spark rewrites such a file it changes the values without an error.
 */
export const hudiDecimals: Recoder = (element) => {
  if (element.number(ELEMENT.convertedType) !== CONVERTED.decimal) return undefined;
  const type = element.number(ELEMENT.type);
  const to = decimalBytes(element.number(ELEMENT.precision) ?? 0);
  element.setInt(ELEMENT.type, TYPE.fixedBytes);
  element.setInt(ELEMENT.length, to);
  return (values) => narrowed(values, type === TYPE.int32 ? 4 : type === TYPE.int64 ? 8 : 16, to);
};

/** Between widths in bytes. Four and eight are little-endian integers; sixteen and all new widths are big-endian. */
function narrowed(values: Buffer, from: number, to: number): Buffer {
  const length = (values.length / from) * to;
  const recoded = Buffer.alloc(length);
  const step = from === 16 ? 1 : -1;
  for (let first = from === 16 ? from - to : to - 1, written = 0; written < length; first += from) {
    for (let read = first, end = written + to; written < end; read += step)
      recoded[written++] = values[read] ?? 0;
  }
  return recoded;
}
