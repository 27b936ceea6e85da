import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { DuckDBConnection, JS } from '@duckdb/node-api';
import { HeadpondError, required } from '../core/errors.ts';
import { field, type Schema } from '../core/types.ts';
import { explainDuckError } from './errors.ts';
import { text } from './quote.ts';
import { removeScratch } from './scratch.ts';
import { sparkType } from './types.ts';

export type Row = Record<string, JS>;

/** One connection, and the working tables and files made through it. Closing it drops them. */
export class Duck {
  readonly #connection: DuckDBConnection;
  readonly #scratchFolder: string;
  readonly #signal: AbortSignal | undefined;
  readonly #tables = new Set<string>();
  readonly #files: string[] = [];
  #openSpare: (() => Promise<Duck>) | undefined;
  #spare: Promise<Duck> | undefined;
  /** How much of `overlapping`'s work each connection has. */
  readonly #load = { own: 0, spare: 0 };
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    connection: DuckDBConnection,
    scratchFolder: string,
    signal?: AbortSignal,
    openSpare?: () => Promise<Duck>,
  ) {
    this.#openSpare = openSpare;
    this.#connection = connection;
    this.#scratchFolder = scratchFolder;
    this.#signal = signal;
  }

  /** The raw connection, for appenders and streamed chunks. Calls take turns, and cancelling interrupts. */
  use<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const turn = this.#queue.then(() => this.#interruptibly(work));
    this.#queue = turn.catch(() => undefined);
    return turn;
  }

  /**
   * For independent work, such as one file of several: it goes to a second connection while this one has more
   * to do. One query alone leaves cores idle as it starts and ends, and uses only one for a single row group.
   */
  async overlapping<T>(work: (duck: Duck) => Promise<T>): Promise<T> {
    const open = this.#load.own > this.#load.spare ? this.#openSpare : undefined;
    const lane = open ? 'spare' : 'own';
    this.#load[lane]++;
    try {
      return await work(open ? await (this.#spare ??= open()) : this);
    } finally {
      this.#load[lane]--;
    }
  }

  async run(sql: string): Promise<void> {
    await this.use((connection) => connection.run(sql));
  }

  /** For metadata, not data. BIGINT arrives as a bigint; cast decimals and timestamps to text or numbers. */
  rows<T = Row>(sql: string): Promise<T[]> {
    return this.use(async (connection) => (await connection.runAndReadAll(sql)).getRowObjectsJS() as T[]);
  }

  async row<T = Row>(sql: string): Promise<T> {
    return required((await this.rows<T>(sql))[0], 'a row');
  }

  /** The first column of a query's only row. */
  async value<T>(sql: string): Promise<T> {
    return Object.values(await this.row(sql))[0] as T;
  }

  async count(sql: string): Promise<number> {
    return Number(await this.value(`SELECT count(*) FROM (${sql})`));
  }

  /** The Spark types of a query's columns, without running it. */
  describe(sql: string): Promise<Schema> {
    return this.use(async (connection) => {
      const result = await connection.run(`SELECT * FROM (${sql}) LIMIT 0`);
      return result.columnNames().map((name, i) => field(name, sparkType(result.columnType(i))));
    });
  }

  /** Runs a query into a working table, whose `rowid` follows the query's order. Any connection can read it. */
  async table(sql: string): Promise<WorkingTable> {
    const name = `w_${randomUUID().replaceAll('-', '')}`;
    this.#tables.add(name);
    const { Count } = await this.row<{ Count: bigint }>(`CREATE TABLE ${name} AS ${sql}`);
    return { name, count: Number(Count) };
  }

  /** Frees a working table before the connection closes, unless it `hasFewRows`. */
  async drop(table: WorkingTable): Promise<void> {
    if (hasFewRows(table)) return;
    const { name } = table;
    await this.run(`DROP TABLE IF EXISTS ${name}`);
    this.#tables.delete(name);
  }

  /** An unused local path for a working file or folder. */
  scratchPath(extension = ''): string {
    const file = path.join(this.#scratchFolder, randomUUID() + extension);
    this.#files.push(file);
    return file;
  }

  setTimeZone(zone: string): Promise<void> {
    return this.run(`SET TimeZone = ${text(zone)}`);
  }

  async close(): Promise<void> {
    this.#openSpare = undefined;
    await this.#queue;
    try {
      await (await this.#spare?.catch(() => undefined))?.close();
      const drops = [...this.#tables].map((name) => `DROP TABLE IF EXISTS ${name}`);
      this.#tables.clear();
      if (drops.length > 0) await this.#connection.run(drops.join(';'));
    } finally {
      this.#connection.closeSync();
      await Promise.all(this.#files.map(removeScratch));
    }
  }

  async #interruptibly<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    if (this.#signal?.aborted) throw new HeadpondError('cancelled', 'Cancelled.');
    // An interrupt is lost if the query has not started yet, so it is repeated.
    let repeat: NodeJS.Timeout | undefined;
    const interrupt = () => (repeat = setInterval(() => this.#connection.interrupt(), 10));
    this.#signal?.addEventListener('abort', interrupt);
    try {
      return await work(this.#connection);
    } catch (error) {
      throw explainDuckError(error);
    } finally {
      clearInterval(repeat);
      this.#signal?.removeEventListener('abort', interrupt);
    }
  }
}

export interface WorkingTable {
  readonly name: string;
  readonly count: number;
}

/** Such a table lasts as long as its connection, since dropping it would cost a query and free next to nothing. */
export function hasFewRows({ count }: WorkingTable): boolean {
  return count <= 100;
}
