import path from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import accessors from '@duckdb/node-api/lib/vectors/dataAccessors.js';
import { Duck } from './duck.ts';
import { explainDuckError } from './errors.ts';
import { newScratchFolder, removeScratch } from './scratch.ts';
import { registerVariantFunctions } from './variant.ts';

// The package's own decoder drops U+FEFF from the start of every text, keys included.
Object.assign(accessors, { textDecoder: new TextDecoder('utf-8', { ignoreBOM: true }) });

export interface DatabaseOptions {
  /** Such as `512MB`. Past it DuckDB spills to disk. */
  readonly memoryLimit?: string;
}

/** A workspace's DuckDB. It holds working tables only: nothing in it outlives the process. */
export class Database {
  readonly #instance: DuckDBInstance;
  readonly #scratchFolder: string;
  readonly #isLimited: boolean;

  private constructor(instance: DuckDBInstance, scratchFolder: string, isLimited: boolean) {
    this.#isLimited = isLimited;
    this.#instance = instance;
    this.#scratchFolder = scratchFolder;
  }

  static async open({ memoryLimit }: DatabaseOptions = {}): Promise<Database> {
    const scratchFolder = await newScratchFolder();
    try {
      const instance = await DuckDBInstance.create(':memory:', {
        autoinstall_known_extensions: 'false',
        autoload_known_extensions: 'false',
        // It would keep a piece of every file ever read, and the operating system caches local files anyway.
        enable_external_file_cache: 'false',
        // It takes time that grows with the square of a struct's width, and finds nothing to share in our queries.
        disabled_optimizers: 'common_subplan',
        temp_directory: path.join(scratchFolder, 'spill'),
        ...(memoryLimit && { memory_limit: memoryLimit }),
      });
      const connection = await instance.connect();
      registerVariantFunctions(connection);
      // DuckDB takes an unnested list for one row, and would then compare every pair in an ASOF JOIN.
      await connection
        .run(`SET GLOBAL TimeZone = 'UTC'; SET GLOBAL asof_loop_join_threshold = 0`)
        .finally(() => connection.closeSync());
      return new Database(instance, scratchFolder, Boolean(memoryLimit));
    } catch (error) {
      await removeScratch(scratchFolder);
      throw explainDuckError(error);
    }
  }

  async connect(options: { timeZone?: string; signal?: AbortSignal } = {}): Promise<Duck> {
    // Two queries at once need twice the memory that cannot be spilled.
    const openSpare = this.#isLimited ? undefined : () => this.connect(options);
    const duck = new Duck(await this.#instance.connect(), this.#scratchFolder, options.signal, openSpare);
    try {
      if (options.timeZone && options.timeZone !== 'UTC') await duck.setTimeZone(options.timeZone);
      return duck;
    } catch (error) {
      await duck.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#instance.closeSync();
    await removeScratch(this.#scratchFolder);
  }
}
