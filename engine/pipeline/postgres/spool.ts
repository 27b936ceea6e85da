import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PlainColumn, takeFile } from '../../codecs/parquet/plain.ts';
import type { Schema } from '../../core/types.ts';
import { readParquet } from '../../duck/parquet.ts';

const FILE_BYTES = 4 * 2 ** 20;

/** A working folder of Parquet files. Rows reach DuckDB through it, so memory does not grow with them. */
export class Spool {
  readonly folder: string;
  /** A row is a value added to each of these, and then `endRow`. */
  readonly columns: readonly PlainColumn[];
  rows = 0;
  readonly #files: string[] = [];
  #heldBytes = 0;

  constructor(folder: string, schema: Schema) {
    this.folder = folder;
    this.columns = schema.map((field) => new PlainColumn(field));
  }

  /** `bytes` is about the row's size. */
  endRow(bytes: number): void {
    this.rows++;
    this.#heldBytes += bytes;
    if (this.#heldBytes >= FILE_BYTES) this.#flush();
  }

  /** A query of the rows, in their order. */
  read(): string {
    if (this.#heldBytes > 0) this.#flush();
    const schema = this.columns.map(({ field }) => field);
    return readParquet(this.#files, schema, { timeZone: 'UTC', neverWidened: true, rows: this.rows });
  }

  #flush(): void {
    if (this.#files.length === 0) mkdirSync(this.folder);
    const file = path.join(this.folder, `${this.#files.length}.parquet`);
    const handle = openSync(file, 'w');
    try {
      for (const piece of takeFile(this.columns)) writeFileSync(handle, piece);
    } finally {
      closeSync(handle);
    }
    this.#files.push(file);
    this.#heldBytes = 0;
  }
}
