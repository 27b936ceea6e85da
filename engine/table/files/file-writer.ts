import { editFooter, editSchema } from '../../codecs/parquet/footer.ts';
import { type Draft, writeInFiles } from '../../codecs/parquet/in-files.ts';
import { planPatch } from '../../codecs/parquet/patch.ts';
import { type Revision, splice } from '../../codecs/parquet/splice.ts';
import { type FileStatistics, readStatistics, statisticsOf } from '../../codecs/parquet/statistics.ts';
import type { Struct } from '../../codecs/parquet/thrift.ts';
import type { Duck } from '../../duck/duck.ts';
import { findRebases } from '../../codecs/parquet/calendar.ts';
import { ROW_GROUP, type WriteOptions, writeParquet } from '../../duck/parquet.ts';
import { text } from '../../duck/quote.ts';
import { inside } from '../../storage/location.ts';
import { moveFile } from '../../storage/local-replace.ts';
import type { Job } from '../job.ts';
import { type InPlace, updatedColumns } from './in-place.ts';
import { FEW_FILES, inRounds, PIECE, writeRounds } from './rounds.ts';

/** A row's `partitionKey`. */
export const PARTITION = '_hp_partition';
const HASH = '_hp_hash';
const NO_PARTITION = '[]';
const NO_PARTITION_KEY = text(NO_PARTITION);
/** Small, because changing one row rewrites its whole file. */
const DEFAULT_FILE_SIZE = 32 * 2 ** 20;

/** How a format stores rows in Parquet files, and records each as a `File`. */
export interface FileLayout<File> {
  /** SQL for each stored column, from the table's. */
  readonly columns: readonly string[];
  /** The name that files give to one of the table's columns, where that is another. */
  storedName?(column: string): string;
  readonly options: WriteOptions;
  /** Changes how an element of a new file's schema is annotated. */
  readonly annotate?: (element: Struct) => void;
  /** Changes the footer of a new file, all of which was encoded anew. */
  readonly editFooter?: (footer: Struct) => void;
  /** Makes a file at `localPath` from what DuckDB wrote, which it removes, and gives its footer. */
  finish?(draft: string, localPath: string, file: { path: string; partition: string }): Promise<Struct>;
  readonly fileSize: number | undefined;
  /** SQL for each of a row's partition values, as text. */
  readonly partitionValues: readonly string[];
  /** Sees new rows, and the partitions that they fall in, before they are written. */
  checkPartitions?(rows: string, partitions: readonly string[]): Promise<void>;
  /** A path for a new file, relative to the table. */
  newPath(partition: string): string;
  describe(file: { path: string; partition: string; size: number; statistics: FileStatistics }): File;
}

/** SQL for a row's partition, as one text: a JSON array of its values. */
export function partitionKey(values: readonly string[]): string {
  return values.length === 0 ? NO_PARTITION_KEY : `CAST(to_json([${values.join(', ')}]) AS VARCHAR)`;
}

/** Writes a table's new files. Queries give the table's columns by name, and may give more. */
export class FileWriter<File> {
  readonly fileSize: number;
  readonly partitionKey: string;
  readonly #job: Job;
  readonly #table: string;
  readonly #layout: FileLayout<File>;
  readonly #made: string[];

  /** `made` collects every location before it is written, for whoever has to clean up. */
  constructor(job: Job, table: string, layout: FileLayout<File>, made: string[]) {
    this.#job = job;
    this.#table = table;
    this.#layout = layout;
    this.#made = made;
    this.fileSize = layout.fileSize ?? DEFAULT_FILE_SIZE;
    this.partitionKey = partitionKey(layout.partitionValues);
  }

  /** One file, or none if there are no rows. */
  file(query: string, partition: string): Promise<File[]> {
    return this.#produce(partition, (path) =>
      this.#job.duck.overlapping((duck) =>
        writeParquet(duck, this.#stored(query), path, this.#layout.options),
      ),
    );
  }

  /** A stored file's next version, which copies the columns or else the row groups that do not change, where it can. */
  revise(revision: Revision, partition: string, inPlace?: InPlace): Promise<File[]> {
    const { options } = this.#layout;
    const rows = (test: string) => this.#stored(revision.rows(test));
    const recodeNew = (element: Struct): undefined => {
      this.#layout.annotate?.(element);
    };
    return this.#produce(partition, (path) =>
      this.#job.duck.overlapping(
        async (duck) =>
          (inPlace && (await this.#patch(duck, { ...revision, rows }, inPlace, path))) ??
          (await splice(duck, { ...revision, rows }, path, { ...options, recodeNew })) ??
          writeParquet(duck, rows('true'), path, options),
      ),
    );
  }

  async #patch(duck: Duck, revision: Revision, inPlace: InPlace, path: string) {
    // Copied dates would still be in the legacy calendar, under a footer that no longer says so.
    if ((await findRebases([revision.storedPath], inPlace.schema)).size > 0) return undefined;
    const columns = inPlace.assigned.map((name) => this.#layout.storedName?.(name) ?? name);
    const plan = await planPatch(duck, revision, columns, this.#layout.options);
    if (!plan) return undefined;
    const updated = await updatedColumns(duck, inPlace);
    return plan
      .write((first, last) => this.#stored(updated.between(first, last)), path)
      .finally(updated.release);
  }

  /** Rows of one partition, streamed into files of about the target size. `rows` is their number, if known. */
  async files(query: string, partition: string, rows = Infinity): Promise<File[]> {
    if (rows <= ROW_GROUP) return this.file(query, partition);
    const options = { ...this.#layout.options, fileBytes: this.fileSize };
    const place = (draft: Draft) => this.#produce(partition, (path) => moveFile(draft.path, path));
    return (await writeInFiles(this.#job.duck, this.#stored(query), options, place)).flat();
  }

  /** Writes `inRounds`. `together` gives a round's rows, and PIECE. */
  async rounds<T extends { readonly partition: string }>(
    rounds: readonly T[][],
    together: (round: T[]) => string | Promise<string>,
    alone: (piece: T) => Promise<File[]>,
  ): Promise<File[]> {
    const files = await writeRounds(this.#job.duck, rounds, {
      options: this.#layout.options,
      together: async (round) => this.#stored(await together(round), PIECE),
      place: ({ partition }, draft) => this.#produce(partition, (path) => moveFile(draft, path)),
      alone,
    });
    return files.flat();
  }

  /** Rows of any partitions. The query runs once. */
  async partitions(query: string): Promise<File[]> {
    if (this.partitionKey === NO_PARTITION_KEY) return this.files(query, NO_PARTITION);
    const { duck } = this.#job;
    // DuckDB skips row groups by a text's first bytes only, which many partitions share, so filters use a hash.
    let held = await duck.table(
      `SELECT *, hash(${PARTITION}) AS ${HASH} FROM (SELECT *, ${this.partitionKey} AS ${PARTITION} FROM (${query}))`,
    );
    const pieces = await duck.rows<{ partition: string; hash: bigint; rows: number }>(
      `SELECT ${PARTITION} AS partition, ${HASH} AS hash, count(*)::DOUBLE AS rows FROM ${held.name} GROUP BY 1, 2
       ORDER BY CASE WHEN count(*) OVER () > ${FEW_FILES} THEN hash END, partition`,
    );
    await this.#layout.checkPartitions?.(
      `FROM ${held.name}`,
      pieces.map(({ partition }) => partition),
    );
    const rounds = inRounds(pieces);
    if (isWorthSorting(held.count, rounds.length)) {
      const unsorted = held;
      held = await duck.table(`FROM ${unsorted.name} ORDER BY ${HASH}, rowid`);
      await duck.drop(unsorted);
    }

    const alone = ({ partition, hash, rows }: (typeof pieces)[number]) =>
      this.files(
        `FROM ${held.name} WHERE ${HASH} = ${hash}::UBIGINT AND ${PARTITION} = ${text(partition)}`,
        partition,
        rows,
      );
    const together = (round: typeof pieces) =>
      `SELECT *, enum_code(${PARTITION}::ENUM(${round.map(({ partition }) => text(partition)).join()})) AS ${PIECE}
       FROM ${held.name} WHERE ${HASH} BETWEEN ${round[0]?.hash}::UBIGINT AND ${round.at(-1)?.hash}::UBIGINT`;
    const files = await this.rounds(rounds, together, alone);
    await duck.drop(held);
    return files;
  }

  #stored(query: string, ...more: string[]): string {
    return `SELECT ${[...this.#layout.columns, ...more].join(', ')} FROM (${query})`;
  }

  async #produce(partition: string, write: (localPath: string) => Promise<unknown>): Promise<File[]> {
    const { storage } = this.#job;
    const path = this.#layout.newPath(partition);
    const location = inside(this.#table, path);
    this.#made.push(location);
    const { result: statistics, size } = await storage.produce(location, async (local) => {
      const draft = this.#layout.finish ? this.#job.duck.scratchPath('.parquet') : local;
      await write(draft);
      if (this.#layout.finish)
        return statisticsOf(await this.#layout.finish(draft, local, { path, partition }));
      if (this.#layout.annotate) await editSchema(local, this.#layout.annotate);
      if (this.#layout.editFooter) await editFooter(local, this.#layout.editFooter);
      return readStatistics(local);
    });
    if (statistics.rows > 0) return [this.#layout.describe({ path, partition, size, statistics })];
    await storage.remove([location]);
    return [];
  }
}

/** Without a sort, each of `passes` queries would look through every row. */
export function isWorthSorting(rows: number, passes: number): boolean {
  return rows > 2 * ROW_GROUP && passes > 16;
}
