/** Just enough of Thrift's compact protocol to edit Parquet's footers and page headers. */

const [TRUE, FALSE, BYTE, I32, I64, DOUBLE, BINARY, LIST, STRUCT] = [1, 2, 3, 5, 6, 7, 8, 9, 12];

type Value = number | Buffer | Struct | { readonly type: number; readonly items: readonly Value[] };

/** Fields are known by their ids. */
export class Struct {
  readonly fields = new Map<number, { readonly type: number; readonly value: Value }>();

  number(id: number): number | undefined {
    return this.fields.get(id)?.value as number | undefined;
  }

  flag(id: number): boolean | undefined {
    const type = this.fields.get(id)?.type;
    return type === undefined ? undefined : type === TRUE;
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

/** With `only`, the struct's other fields are passed over. */
export function readStruct(bytes: Buffer, start = 0, only?: readonly number[]) {
  const reader = new Reader(bytes, start);
  return { struct: reader.struct(only), end: reader.at };
}

class Reader {
  at: number;
  readonly #bytes: Buffer;

  constructor(bytes: Buffer, start: number) {
    this.#bytes = bytes;
    this.at = start;
  }

  struct(only?: readonly number[]): Struct {
    const result = new Struct();
    for (let id = 0, head = this.#byte(); head !== 0; head = this.#byte()) {
      const type = head & 15;
      id = head >> 4 === 0 ? this.#signed() : id + (head >> 4);
      if (!only || only.includes(id))
        result.fields.set(id, { type, value: type > FALSE ? this.#value(type) : 0 });
      else if (type > FALSE) this.#skip(type);
    }
    return result;
  }

  #value(type: number): Value {
    if (type <= BYTE) return this.#byte();
    if (type <= I64) return this.#signed();
    if (type === STRUCT) return this.struct();
    // Only a geometry's bounding box has doubles, so they stay bytes.
    if (type <= BINARY) {
      const length = this.#bounded(type === DOUBLE ? 8 : this.#unsigned());
      return this.#bytes.subarray(this.at, (this.at += length));
    }
    const [head, items] = [this.#listHead(type), new Array<Value>()];
    for (let left = this.#lengthOf(head); left > 0; left--) items.push(this.#value(head & 15));
    return { type: head & 15, items };
  }

  #skip(type: number): void {
    if (type <= DOUBLE) {
      this.#value(type);
    } else if (type === BINARY) {
      const length = this.#bounded(this.#unsigned());
      this.at += length;
    } else if (type === STRUCT) {
      for (let head = this.#byte(); head !== 0; head = this.#byte()) {
        if (head >> 4 === 0) this.#unsigned();
        if ((head & 15) > FALSE) this.#skip(head & 15);
      }
    } else {
      const head = this.#listHead(type);
      for (let left = this.#lengthOf(head); left > 0; left--) this.#skip(head & 15);
    }
  }

  #listHead(type: number): number {
    if (type !== LIST) throw new RangeError(`The Thrift type ${type} is unknown.`);
    return this.#byte();
  }

  #lengthOf(head: number): number {
    return this.#bounded(head >> 4 === 15 ? this.#unsigned() : head >> 4);
  }

  /** Every item takes a byte at least. */
  #bounded(length: number): number {
    if (!(length <= this.#bytes.length - this.at))
      throw new RangeError('A Thrift value is longer than its data.');
    return length;
  }

  #signed(): number {
    const zigzag = this.#unsigned();
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  #unsigned(): number {
    const next = this.#byte();
    return next < 128 ? next : next - 128 + 128 * this.#unsigned();
  }

  #byte(): number {
    const byte = this.#bytes[this.at++];
    if (byte === undefined) throw new RangeError('A Thrift value is cut off.');
    return byte;
  }
}

export function varint(value: number, into: number[] = []): number[] {
  for (; value >= 128; value = Math.floor(value / 128)) into.push(128 + (value % 128));
  into.push(value);
  return into;
}

export function writeStruct(root: Struct): Buffer {
  const out: number[] = [];
  write(STRUCT, root, out);
  return Buffer.from(out);
}

function write(type: number, value: Value, out: number[]): void {
  if (typeof value === 'number') {
    if (type <= BYTE) out.push(value);
    else varint(value < 0 ? -2 * value - 1 : 2 * value, out);
  } else if (value instanceof Struct) {
    let previous = 0;
    for (const [id, member] of inOrder(value)) {
      const step = id - previous <= 15 ? id - previous : 0;
      out.push((step << 4) | member.type);
      if (step === 0) varint(2 * id, out);
      if (member.type > FALSE) write(member.type, member.value, out);
      previous = id;
    }
    out.push(0);
  } else if (Buffer.isBuffer(value)) {
    if (type === BINARY) varint(value.length, out);
    for (let i = 0; i < value.length; i++) out.push(value[i] ?? 0);
  } else {
    const { length } = value.items;
    out.push((Math.min(length, 15) << 4) | value.type);
    if (length >= 15) varint(length, out);
    for (const item of value.items) write(value.type, item, out);
  }
}

function inOrder({ fields }: Struct) {
  let previous = 0;
  for (const id of fields.keys()) {
    if (id < previous) return [...fields].sort(([a], [b]) => a - b);
    previous = id;
  }
  return fields;
}
