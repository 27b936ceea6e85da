import path from 'node:path';
import { HeadpondError } from '../../core/errors.ts';
import { field, LONG, STRING } from '../../core/types.ts';
import { EPOCH_MICROS, type Lsn, readInt64, writeInt64 } from './lsn.ts';
import { Spool } from './spool.ts';

// Version 1 of the protocol in "Logical Replication Message Formats", in PostgreSQL's manual. Each change becomes a
// row of a spool, and no value becomes a JavaScript value on the way.

/** The cells of a row before the table's own. `op` is `i`, `u`, `d`, `t`, or `k` for a row under its new key. */
export const ROW_START = ['op', 'number', 'lsn', 'micros', 'xid'] as const;
/** Where each of them is in a buffer of them all. */
const START = { op: 0, number: 1, lsn: 9, micros: 17, xid: 25, end: 33 };
const START_BOUNDS = Object.values(START);

/** The one byte in the cell of a large value that an update left alone, and that the log leaves out. No text has it. */
export const UNCHANGED = 0;
const UNCHANGED_BYTES = Buffer.of(UNCHANGED);

const code = (letter: string) => letter.charCodeAt(0);
const [BEGIN, COMMIT, RELATION, INSERT, UPDATE, DELETE, TRUNCATE] = ['B', 'C', 'R', 'I', 'U', 'D', 'T'].map(
  code,
);
const [NEW_ROW, IS_TEXT, IS_NULL] = ['N', 't', 'n'].map(code);
const [NULL_CELL, UNCHANGED_CELL] = [-1, -2];

/** A run of one table's changes that all have the same columns. */
export interface Changes {
  readonly names: readonly string[];
  readonly spool: Spool;
  /** The commit of the last of them. */
  lsn: Lsn;
  /** The places of the columns that are UNCHANGED in some row. */
  readonly unchanged: Set<number>;
  readonly partitions: Set<number>;
  hasTruncate: boolean;
  hasKeyChange: boolean;
}

/** Whole transactions, in the order of their commits. */
export interface Segment {
  /** By table id. */
  readonly changes: Map<number, Changes[]>;
  /** It has every transaction that commits before this, and after the segment before it. */
  end: Lsn;
  /** Changes are numbered from 1 up to this. The two rows of a change of key share a number. */
  count: number;
  bytes: number;
}

interface Relation {
  readonly id: number;
  readonly names: readonly string[];
  /** The places of the key's columns. Without any, every update is a delete and an insert. */
  readonly key: readonly number[];
  /** Where each cell of the message's rows starts and ends. One with no text ends at NULL_CELL or UNCHANGED_CELL. */
  readonly oldRow: Int32Array;
  readonly newRow: Int32Array;
  open?: Changes;
}

export class Decoder {
  isInTransaction = false;
  segment: Segment;
  readonly #folder: string;
  readonly #keys: ReadonlyMap<number, readonly string[]>;
  readonly #relations = new Map<number, Relation>();
  /** Tables that were described since the last change. For a change in a partition, it is described after its table. */
  #described: number[] = [];
  #spools = 0;
  #lsn: Lsn = 0;
  readonly #start = Buffer.alloc(START.end);

  /** Only the tables in `keys`, by id, are kept. */
  constructor(folder: string, keys: ReadonlyMap<number, readonly string[]>, from: Lsn) {
    this.#folder = folder;
    this.#keys = keys;
    this.segment = { changes: new Map(), end: from, count: 0, bytes: 0 };
  }

  /** Ends the segment, between two transactions. */
  cut(): Segment {
    const { segment } = this;
    this.segment = { changes: new Map(), end: segment.end, count: 0, bytes: 0 };
    for (const relation of this.#relations.values()) relation.open = undefined;
    return segment;
  }

  /** Takes the message that starts at `at`. */
  decode(bytes: Buffer, at: number): void {
    switch (bytes[at]) {
      case BEGIN:
        return this.#begin(bytes, at + 1);
      case COMMIT:
        this.isInTransaction = false;
        this.segment.end = readInt64(bytes, at + 10);
        return;
      case RELATION:
        return this.#describe(bytes, at + 1);
      case INSERT:
      case UPDATE:
      case DELETE:
        return this.#change(bytes, at);
      case TRUNCATE:
        return this.#truncate(bytes, at + 1);
      default:
      // Origins and types say nothing that the catalog does not.
    }
  }

  #begin(bytes: Buffer, at: number): void {
    this.isInTransaction = true;
    this.#lsn = readInt64(bytes, at);
    writeInt64(this.#start, START.lsn, this.#lsn);
    writeInt64(this.#start, START.micros, readInt64(bytes, at + 8) + EPOCH_MICROS);
    writeInt64(this.#start, START.xid, bytes.readUInt32BE(at + 16));
  }

  #describe(bytes: Buffer, start: number): void {
    const id = bytes.readUInt32BE(start);
    this.#described.push(id);
    const keyNames = this.#keys.get(id);
    if (!keyNames) return;
    const afterText = (from: number) => bytes.indexOf(0, from) + 1;
    let at = afterText(afterText(start + 4)) + 3;
    const names = Array.from({ length: bytes.readUInt16BE(at - 2) }, () => {
      const end = afterText(at + 1);
      const name = bytes.toString('utf8', at + 1, end - 1);
      at = end + 8;
      return name;
    });
    if (this.#relations.get(id)?.names.join('\0') === names.join('\0')) return;
    const key = keyNames.map((name) => names.indexOf(name)).filter((place) => place >= 0);
    const cells = () => new Int32Array(2 * names.length);
    this.#relations.set(id, { id, names, key, oldRow: cells(), newRow: cells() });
  }

  #change(bytes: Buffer, start: number): void {
    const relation = this.#relationOf(bytes.readUInt32BE(start + 1));
    if (!relation) return;
    const { oldRow, newRow, key } = relation;
    const changes = this.#next(relation, bytes.length);
    const hasOld = bytes[start + 5] !== NEW_ROW;
    const at = hasOld ? readRow(bytes, start + 6, oldRow) : start + 5;
    if (bytes[start] === DELETE) return this.#write(changes, 'd', bytes, oldRow);

    readRow(bytes, at + 1, newRow);
    if (!hasOld) return this.#write(changes, bytes[start] === INSERT ? 'i' : 'u', bytes, newRow);
    for (let i = 1; i < newRow.length; i += 2) {
      if (newRow[i] === UNCHANGED_CELL && oldRow[i] !== NULL_CELL)
        newRow.set(oldRow.subarray(i - 1, i + 1), i - 1);
    }
    if (key.length > 0 && key.every((place) => sameCell(bytes, oldRow, newRow, place)))
      return this.#write(changes, 'u', bytes, newRow);
    changes.hasKeyChange = true;
    this.#write(changes, 'd', bytes, oldRow);
    this.#write(changes, 'k', bytes, newRow);
  }

  #truncate(bytes: Buffer, at: number): void {
    for (let i = 0; i < bytes.readUInt32BE(at); i++) {
      const relation = this.#relationOf(bytes.readUInt32BE(at + 5 + 4 * i));
      if (!relation) continue;
      const changes = this.#next(relation, 0);
      changes.hasTruncate = true;
      this.#write(changes, 't', bytes, relation.newRow.fill(NULL_CELL));
    }
  }

  #relationOf(id: number): Relation | undefined {
    const relation = this.#relations.get(id);
    if (this.#described.length === 0) return relation;
    const [first, partition, other] = this.#described;
    this.#described = [];
    if (
      relation &&
      first === id &&
      partition !== undefined &&
      other === undefined &&
      !this.#keys.has(partition)
    )
      this.#open(relation).partitions.add(partition);
    return relation;
  }

  #open(relation: Relation): Changes {
    if (relation.open) return relation.open;
    const { id, names } = relation;
    const spool = new Spool(path.join(this.#folder, `${this.#spools++}`), [
      ...ROW_START.map((name) => field(name, name === 'op' ? STRING : LONG)),
      ...names.map((_, i) => field(`c${i}`, STRING)),
    ]);
    relation.open = {
      names,
      spool,
      lsn: 0,
      unchanged: new Set(),
      partitions: new Set(),
      hasTruncate: false,
      hasKeyChange: false,
    };
    this.segment.changes.set(id, [...(this.segment.changes.get(id) ?? []), relation.open]);
    return relation.open;
  }

  /** Counts one more change, and gives the run that it belongs to. */
  #next(relation: Relation, size: number): Changes {
    const changes = this.#open(relation);
    changes.lsn = this.#lsn;
    this.segment.count++;
    this.segment.bytes += size;
    return changes;
  }

  #write({ spool, unchanged }: Changes, op: string, bytes: Buffer, row: Int32Array): void {
    const { columns } = spool;
    this.#start[START.op] = code(op);
    writeInt64(this.#start, START.number, this.segment.count);
    for (let i = 0; i < ROW_START.length; i++)
      columns[i]?.add(this.#start, START_BOUNDS[i] ?? 0, START_BOUNDS[i + 1] ?? 0);
    for (let place = 0; 2 * place < row.length; place++) {
      const column = columns[ROW_START.length + place];
      const end = row[2 * place + 1] ?? NULL_CELL;
      if (end === NULL_CELL) column?.addNull();
      else if (end === UNCHANGED_CELL) {
        column?.add(UNCHANGED_BYTES, 0, 1);
        unchanged.add(place);
      } else column?.add(bytes, row[2 * place] ?? 0, end);
    }
    spool.endRow(START.end + bytes.length);
  }
}

/** Notes where a row's cells are, and gives where the row ends. */
function readRow(bytes: Buffer, start: number, row: Int32Array): number {
  if (2 * bytes.readUInt16BE(start) !== row.length)
    throw new HeadpondError('corrupt', 'PostgreSQL sent a row that does not have the columns of its table.');
  let at = start + 2;
  for (let cell = 0; cell < row.length; cell += 2) {
    const kind = bytes[at++];
    if (kind === IS_TEXT) {
      row[cell] = at + 4;
      row[cell + 1] = at += 4 + bytes.readUInt32BE(at);
    } else {
      row[cell] = 0;
      row[cell + 1] = kind === IS_NULL ? NULL_CELL : UNCHANGED_CELL;
    }
  }
  return at;
}

function sameCell(bytes: Buffer, a: Int32Array, b: Int32Array, place: number): boolean {
  const [aStart, aEnd = 0, bStart, bEnd = 0] = [
    a[2 * place],
    a[2 * place + 1],
    b[2 * place],
    b[2 * place + 1],
  ];
  return aEnd < 0 || bEnd < 0 ? aEnd === bEnd : bytes.compare(bytes, aStart, aEnd, bStart, bEnd) === 0;
}
