import { viewOf } from '../../../core/bytes.ts';
import type { DataType } from '../../../core/types.ts';
import { decimalBytes } from '../../../codecs/avro/schema.ts';
import { CONVERTED, ELEMENT, TYPE } from '../../../codecs/parquet/footer.ts';
import type { Recode } from '../../../codecs/parquet/recode.ts';
import type { Struct } from '../../../codecs/parquet/thrift.ts';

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
export function hudiDecimals(element: Struct): Recode | undefined {
  if (element.number(ELEMENT.convertedType) !== CONVERTED.decimal) return undefined;
  const type = element.number(ELEMENT.type);
  const to = decimalBytes(element.number(ELEMENT.precision) ?? 0);
  element.setInt(ELEMENT.type, TYPE.fixedBytes);
  element.setInt(ELEMENT.length, to);
  return (values) => narrowed(values, type === TYPE.int32 ? 4 : type === TYPE.int64 ? 8 : 16, to);
}

/** Between widths in bytes. Four and eight are little-endian integers; sixteen and all new widths are big-endian. */
function narrowed(values: Buffer, from: number, to: number): Buffer {
  const count = values.length / from;
  // Each value is written whole, last first, so that the one before it overwrites its surplus high bytes.
  const surplus = from - to;
  const recoded = Buffer.allocUnsafe(surplus + count * to);
  const [source, target] = [viewOf(values), viewOf(recoded)];
  for (let i = count - 1; i >= 0; i--) {
    for (let word = 0; word < from; word += 4) {
      const bits =
        from === 16 ? source.getInt32(i * from + word) : source.getInt32((i + 1) * from - 4 - word, true);
      target.setInt32(i * to + word, bits);
    }
  }
  return recoded.subarray(surplus);
}
