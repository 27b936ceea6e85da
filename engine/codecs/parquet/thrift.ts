/** Just enough of Thrift's compact protocol to edit the Parquet files that DuckDB writes. */

const [TRUE, FALSE, BYTE, I16, I32, I64, BINARY, LIST, STRUCT] = [1, 2, 3, 4, 5, 6, 8, 9, 12];

type Value = number | Buffer | Struct | { readonly type: number; readonly items: readonly Value[] };

/** Fields are known by their ids. */
export class Struct {
  readonly fields = new Map<number, { readonly type: number; readonly value: Value }>();

  number(id: number): number | undefined {
    return this.fields.get(id)?.value as number | undefined;
  }

  bytes(id: number): Buffer | undefined {
    return this.fields.get(id)?.value as Buffer | undefined;
  }

  struct(id: number): Struct | undefined {
    return this.fields.get(id)?.value as Struct | undefined;
  }

  structs(id: number): Struct[] {
    return (this.fields.get(id)?.value as { items: Struct[] } | undefined)?.items ?? [];
  }

  /** Changes a field if it is there. */
  replace(id: number, value: Value): void {
    const type = this.fields.get(id)?.type;
    if (type !== undefined) this.fields.set(id, { type, value });
  }

  setStructs(id: number, items: readonly Struct[]): void {
    this.fields.set(id, { type: LIST, value: { type: STRUCT, items } });
  }

  setTexts(id: number, texts: readonly string[]): void {
    this.fields.set(id, {
      type: LIST,
      value: { type: BINARY, items: texts.map((text) => Buffer.from(text)) },
    });
  }

  setInt(id: number, value: number): void {
    this.fields.set(id, { type: I32, value });
  }

  setInts(id: number, items: readonly number[]): void {
    this.fields.set(id, { type: LIST, value: { type: I32, items } });
  }

  setLong(id: number, value: number): void {
    this.fields.set(id, { type: I64, value });
  }

  setBytes(id: number, value: Buffer): void {
    this.fields.set(id, { type: BINARY, value });
  }

  setStruct(id: number, value: Struct): void {
    this.fields.set(id, { type: STRUCT, value });
  }
}

export function readStruct(bytes: Buffer, start = 0): { struct: Struct; end: number } {
  let at = start;
  const byte = () => bytes.readUInt8(at++);
  const unsigned = (): number => {
    const next = byte();
    return next < 128 ? next : next - 128 + 128 * unsigned();
  };
  const signed = () => {
    const zigzag = unsigned();
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  };
  /** Every item takes a byte at least. */
  const bounded = (length: number) => {
    if (!(length <= bytes.length - at)) throw new RangeError('A Thrift value is longer than its data.');
    return length;
  };
  const value = (type: number): Value => {
    if (type <= BYTE) return byte();
    if (type >= I16 && type <= I64) return signed();
    if (type === STRUCT) return struct();
    if (type === BINARY) {
      const length = bounded(unsigned());
      return bytes.subarray(at, (at += length));
    }
    if (type !== LIST) throw new RangeError(`The Thrift type ${type} is unknown.`);
    const head = byte();
    const length = bounded(head >> 4 === 15 ? unsigned() : head >> 4);
    return { type: head & 15, items: Array.from({ length }, () => value(head & 15)) };
  };
  const struct = () => {
    const result = new Struct();
    for (let id = 0, head = byte(); head !== 0; head = byte()) {
      const type = head & 15;
      id = head >> 4 === 0 ? signed() : id + (head >> 4);
      result.fields.set(id, { type, value: type === TRUE || type === FALSE ? 0 : value(type) });
    }
    return result;
  };
  return { struct: struct(), end: at };
}

export function varint(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
}

export function writeStruct(root: Struct): Buffer {
  const out: number[] = [];
  const write = (type: number, value: Value): void => {
    if (typeof value === 'number') {
      out.push(...(type <= BYTE ? [value] : varint(value < 0 ? -2 * value - 1 : 2 * value)));
    } else if (Buffer.isBuffer(value)) {
      out.push(...varint(value.length));
      for (const byte of value) out.push(byte);
    } else if (value instanceof Struct) {
      let previous = 0;
      for (const [id, member] of [...value.fields].sort(([a], [b]) => a - b)) {
        out.push(
          ...(id - previous <= 15
            ? [((id - previous) << 4) | member.type]
            : [member.type, ...varint(2 * id)]),
        );
        if (member.type > FALSE) write(member.type, member.value);
        previous = id;
      }
      out.push(0);
    } else {
      const { length } = value.items;
      out.push((Math.min(length, 15) << 4) | value.type, ...(length >= 15 ? varint(length) : []));
      for (const item of value.items) write(value.type, item);
    }
  };
  write(STRUCT, root);
  return Buffer.from(out);
}
