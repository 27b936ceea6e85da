import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  openSync,
  read,
  readFileSync,
  readSync,
  statSync,
  writev,
  writevSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { sum } from '../../core/collections.ts';
import { moveFile } from '../../storage/local-replace.ts';
import { CHUNK, COLUMN, columnsOf, cutOff, encodeFooter, FILE, GROUP, MAGIC, rowsOf } from './footer.ts';
import { lengthOf, recodeChunk, type Recoder, type Recoding, recodeSchema } from './recode.ts';
import type { Struct } from './thrift.ts';

const RUN_BYTES = 2 ** 20;
/** Less is read or written sooner than another thread could be asked to. */
const FEW_BYTES = 2 ** 18;

/** Some row groups of a local Parquet file, and a recoding for any of their columns. */
export interface Part {
  readonly path: string;
  /** The whole file, where it has been read already. */
  readonly bytes?: Buffer;
  readonly groups: readonly Struct[];
  readonly recodings: readonly (Recoding | undefined)[];
  /** The columns whose chunks lie in another file. */
  readonly others?: { readonly path: string; readonly columns: readonly number[] };
}

/** Moves a Parquet file that DuckDB wrote, and recodes some of its columns. `footer` is changed to describe the result. */
export async function moveRecoded(
  path: string,
  footer: Struct,
  targetPath: string,
  recoder: Recoder,
): Promise<void> {
  // Making and removing a file costs more than writing a small one over.
  const bytes = statSync(path).size < FEW_BYTES ? readFileSync(path) : undefined;
  if (bytes) await moveFile(path, targetPath);
  const whole = {
    path,
    bytes,
    groups: footer.structs(FILE.rowGroups),
    recodings: recodeSchema(footer, recoder),
  };
  await assemble(targetPath, (add) => add(whole).then(() => footer));
  if (!bytes) await rm(path);
}

/**
 * Writes one file of the parts that `fill` adds, in turn. It resolves to a footer with their schema, which is
 * changed to describe the file, or else to undefined, and the file is removed.
 */
export async function assemble(
  targetPath: string,
  fill: (add: (part: Part) => Promise<void>) => Promise<Struct | undefined>,
): Promise<Struct | undefined> {
  const target = new Appender(openSync(targetPath, constants.O_WRONLY | constants.O_CREAT));
  const groups: Struct[] = [];
  try {
    await target.append([MAGIC]);
    const footer = await fill((part) => {
      groups.push(...part.groups);
      return copyPart(part, target);
    });
    if (footer) {
      groups.forEach((group, i) => group.replace(GROUP.ordinal, i));
      footer.setStructs(FILE.rowGroups, groups);
      footer.replace(FILE.rows, sum(groups, rowsOf));
      await target.append([encodeFooter(footer)]);
      target.cut();
      return footer;
    }
  } finally {
    target.close();
  }
  await rm(targetPath);
  return undefined;
}

async function copyPart({ path, bytes, groups, recodings, others }: Part, target: Appender): Promise<void> {
  const opened = new Map<string, number>();
  // One buffer serves every run: making one for each would cost more than the copying.
  let room = Buffer.alloc(0);
  const runAt = (from: string, start: number, length: number) => {
    if (bytes && from === path) return bytes.subarray(start, start + length);
    if (length > room.length) room = Buffer.allocUnsafe(Math.ceil(length * 1.1));
    const file = opened.get(from) ?? openSync(from, 'r');
    opened.set(from, file);
    return readRun(file, room.subarray(0, length), start);
  };
  try {
    for (const group of groups) {
      const columns = columnsOf(group);
      group.replace(GROUP.offset, target.length);
      for (const chunk of group.structs(GROUP.columns)) chunk.replace(CHUNK.offset, 0);
      for (const { start, length, isOther, chunks } of runsOf(columns, others?.columns ?? [])) {
        const run = await runAt(others && isOther ? others.path : path, start, length);
        let offset = target.length;
        const written = chunks.flatMap(({ column, place, from, to }) => {
          const [stored, recoding] = [run.subarray(from - start, to - start), recodings[place]];
          const { pieces, dataStart } = recoding
            ? recodeChunk(column, stored, recoding)
            : { pieces: [stored], dataStart: (column.number(COLUMN.dataOffset) ?? 0) - from };
          column.replace(COLUMN.dictionaryOffset, offset);
          column.replace(COLUMN.dataOffset, offset + dataStart);
          offset += lengthOf(pieces);
          return pieces;
        });
        await target.append(written);
      }
      const total = (id: number) => sum(columns, (column) => column.number(id));
      group.replace(GROUP.size, total(COLUMN.size));
      group.replace(GROUP.plainSize, total(COLUMN.plainSize));
    }
  } finally {
    for (const file of opened.values()) closeSync(file);
  }
}

/** Chunks that lie one after another in a file. */
interface Run {
  readonly start: number;
  length: number;
  readonly isOther: boolean;
  readonly chunks: { column: Struct; place: number; from: number; to: number }[];
}

/** Small chunks share a read and a write. */
function runsOf(columns: readonly Struct[], others: readonly number[]): Run[] {
  const runs: Run[] = [];
  for (const [place, column] of columns.entries()) {
    const from = column.number(COLUMN.dictionaryOffset) ?? column.number(COLUMN.dataOffset) ?? 0;
    const [length, isOther] = [column.number(COLUMN.size) ?? 0, others.includes(place)];
    const [last, chunk] = [runs.at(-1), { column, place, from, to: from + length }];
    if (last?.isOther === isOther && last.start + last.length === from && last.length < RUN_BYTES) {
      last.length += length;
      last.chunks.push(chunk);
    } else runs.push({ start: from, length, isOther, chunks: [chunk] });
  }
  return runs;
}

async function readRun(file: number, into: Buffer, start: number): Promise<Buffer> {
  for (let done = 0; done < into.length;) {
    const span = [file, into, done, into.length - done, start + done] as const;
    if (start < 0) throw cutOff();
    const count = into.length < FEW_BYTES ? readSync(...span) : (await promisify(read)(...span)).bytesRead;
    if (count === 0) throw cutOff();
    done += count;
  }
  return into;
}

class Appender {
  length = 0;
  readonly #file: number;

  constructor(file: number) {
    this.#file = file;
  }

  async append(pieces: Buffer[]): Promise<void> {
    const length = lengthOf(pieces);
    const count =
      length < FEW_BYTES
        ? writevSync(this.#file, pieces)
        : (await promisify(writev)(this.#file, pieces)).bytesWritten;
    this.length += count;
    // A short write gives no reason, but the next one does.
    if (count < length) await this.append([Buffer.concat(pieces).subarray(count)]);
  }

  /** Drops the rest of what the file held before. */
  cut(): void {
    if (fstatSync(this.#file).size > this.length) ftruncateSync(this.#file, this.length);
  }

  close(): void {
    closeSync(this.#file);
  }
}
