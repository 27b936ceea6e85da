import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { required } from '../../../core/errors.ts';
import type { Schema } from '../../../core/types.ts';
import { columnList, ident } from '../../../duck/quote.ts';
import { baseName, inside } from '../../../storage/location.ts';
import { numberedText, repeatedText } from '../../../codecs/parquet/fill.ts';
import { FILE } from '../../../codecs/parquet/footer.ts';
import { joinFiles } from '../../../codecs/parquet/join.ts';
import { type FileLayout, FileWriter } from '../../../table/files/file-writer.ts';
import { inRounds, type Piece, writeRounds } from '../../../table/files/rounds.ts';
import type { Job } from '../../../table/job.ts';
import {
  COMMIT_TIME,
  FILE_NAME,
  META_COLUMNS,
  PARTITION_PATH,
  RECORD_KEY,
  SEQUENCE_NUMBER,
  toAvroSchema,
} from '../avro/schema.ts';
import { KEY } from '../columns.ts';
import { formatProperties } from '../config/properties.ts';
import { setting } from '../config/settings.ts';
import { encodeBlock, type LogBlock } from '../log/blocks.ts';
import {
  baseFileName,
  logFileName,
  PARTITION_MARKER,
  parseFilePath,
  pathIn,
  type StoredFile,
  writeToken,
} from '../slices/files.ts';
import type { FileSlice } from '../slices/slices.ts';
import type { TableState } from '../state.ts';
import type { WriteStat } from '../timeline/metadata.ts';
import { indexBehaviour } from './indexes.ts';
import { newPartitions } from './new-partitions.ts';
import {
  copyingOptions,
  draftOptions,
  draftRows,
  type FileKind,
  type Fillings,
  finishDraft,
  keyColumn,
  repeated,
  STAND_IN,
  writeHudiParquet,
} from './parquet-file.ts';
import { type BaseRevision, revise } from './revise.ts';

export type Tally = Pick<WriteStat, 'numInserts' | 'numUpdateWrites' | 'numDeletes'>;
export const NO_CHANGES: Tally = { numInserts: 0, numUpdateWrites: 0, numDeletes: 0 };

export function inserted(rows: number): Tally {
  return { ...NO_CHANGES, numInserts: rows };
}

export interface FileTarget {
  readonly partition: string;
  readonly fileId: string;
  /** The slice that the file follows. Undefined in a new file group. */
  readonly slice?: FileSlice;
}

export interface BaseFile extends Piece {
  readonly target: FileTarget;
  readonly tally: Tally;
}

export function newFileGroup(partition: string): FileTarget {
  // An id that opens with zeros would pass for a bucket's, and lock the table.
  return { partition, fileId: `${randomUUID().replace(/^0000/, 'ffff')}-0` };
}

/** Writes one instant's data files, and remembers them so that a failed write can remove them. */
export class DataFiles {
  readonly stats: WriteStat[] = [];
  readonly #made: string[] = [];
  readonly #job: Job;
  readonly #state: TableState;
  readonly #schema: Schema;
  readonly #time: string;
  readonly #token: string;
  #listed: readonly StoredFile[] | undefined;
  readonly #marked = new Set<string>();

  constructor(job: Job, state: TableState, schema: Schema, time: string) {
    this.#job = job;
    this.#state = state;
    this.#schema = schema;
    this.#time = time;
    this.#token = writeToken(time);
  }

  /** What a data file holds, as a select list. */
  get columns(): string {
    return columnList([...META_COLUMNS, ...this.#schema]);
  }

  /** SQL for the meta columns that tell of this instant, by name. `number` differs for each row that it writes. */
  stamps(number: string): Map<string, string> {
    return new Map([
      [COMMIT_TIME, this.#meta(repeated(this.#time))],
      [SEQUENCE_NUMBER, this.#meta(`'${this.#time}_0_' || ${number}`)],
    ]);
  }

  /** The meta columns and the schema's, for rows that this instant writes. They have KEY. */
  stamped(number: string): string {
    return this.#selecting(this.stamps(number).set(RECORD_KEY, this.#meta(KEY)));
  }

  /** A select list of a file's columns, with these values for some. Other meta columns get stand-ins. */
  #selecting(values: ReadonlyMap<string, string>): string {
    const column = (name: string, otherwise: string) => `${values.get(name) ?? otherwise} AS ${ident(name)}`;
    const meta = META_COLUMNS.map(({ name }) => column(name, STAND_IN));
    return [...meta, ...this.#schema.map(({ name }) => column(name, ident(name)))].join(', ');
  }

  #meta(sql: string): string {
    return this.#state.config.populatesMetaFields ? sql : 'NULL::VARCHAR';
  }

  /** Rows with the meta columns and the schema's, as they are stored in a file of this name. */
  #labelled(rows: string, partition: string, fileName: string): string {
    const path = this.#meta(repeated(partition));
    return `SELECT * REPLACE (${path} AS ${PARTITION_PATH}, ${repeated(fileName)} AS ${FILE_NAME}) FROM (${rows})`;
  }

  /** The same labels, for a draft. */
  #labels(partition: string, fileName: string): Fillings {
    const labels = new Map([[FILE_NAME, repeatedText(fileName)]]);
    return this.#state.config.populatesMetaFields
      ? labels.set(PARTITION_PATH, repeatedText(partition))
      : labels;
  }

  #baseName({ fileId }: FileTarget): string {
    return baseFileName(fileId, this.#token, this.#time);
  }

  /** Many base files. `together` gives a round's rows, as for `writeBase`, and PIECE. */
  async writeBases<T extends BaseFile>(
    bases: readonly T[],
    together: (round: T[]) => Promise<string>,
    alone: (base: T) => Promise<void>,
  ): Promise<void> {
    const kind = this.#kind();
    const isEachAlone = kind.hasBloomFilter || this.#state.config.logsChanges;
    await writeRounds(this.#job.duck, isEachAlone ? bases.map((base) => [base]) : inRounds(bases), {
      options: draftOptions(this.#job, kind),
      together: async (round) => draftRows(kind, this.#labelled(await together(round), '', '')),
      place: ({ target, tally }, draft) =>
        this.#addBase(target, tally, async (local, name) => {
          const footer = await finishDraft(kind, draft, local, this.#labels(target.partition, name));
          return { rows: footer.number(FILE.rows) ?? 0 };
        }),
      alone,
    });
  }

  /** `rows` has the meta columns and the schema's. As a revision of a stored file, it may save encoding most of them. */
  writeBase(
    target: FileTarget,
    rows: string | BaseRevision,
    tally: Tally,
    extra: Partial<WriteStat> = {},
  ): Promise<void> {
    const [job, kind] = [this.#job, this.#kind()];
    return this.#addBase(target, { ...tally, ...extra }, async (local, name) => {
      const labelled = (test: string) =>
        this.#labelled(typeof rows === 'string' ? rows : rows.rows(test), target.partition, name);
      const revised =
        typeof rows === 'string' || kind.hasBloomFilter
          ? undefined
          : await revise(job.duck, { ...rows, rows: labelled }, local, copyingOptions(job, kind, name));
      return revised ?? writeHudiParquet(job, kind, labelled('true'), local);
    });
  }

  /** A new file group with the rows of stored files. `path` and `rows` are as for `joinFiles`. */
  joinBases<T extends { readonly path: string | undefined }>(
    partition: string,
    stored: readonly T[],
    rows: (some: readonly T[]) => Promise<string>,
  ): Promise<void> {
    const [job, kind] = [this.#job, this.#kind()];
    return this.#addBase(newFileGroup(partition), undefined, async (local, name) => {
      const labelled = async (some: readonly T[]) => this.#labelled(await rows(some), partition, name);
      if (kind.hasBloomFilter) return writeHudiParquet(job, kind, await labelled(stored), local);
      return joinFiles(job.duck, stored, labelled, local, copyingOptions(job, kind, name));
    });
  }

  /** Streams rows of the schema, in any partitions, into new file groups. `key` is SQL for a row's record key. */
  async writeNew(rows: string, key: string): Promise<void> {
    const [job, kind, { config, location }] = [this.#job, this.#kind(), this.#state];
    const partitions = newPartitions(job, this.#state, kind);
    const values = new Map([
      [COMMIT_TIME, repeated(this.#time)],
      [RECORD_KEY, keyColumn(kind) ? STAND_IN : key],
      ...partitions.filled.map((name) => [name, STAND_IN] as const),
    ]);
    const numbered = config.key.length > 0 ? [SEQUENCE_NUMBER] : [SEQUENCE_NUMBER, RECORD_KEY];
    let count = 0;
    const layout: FileLayout<void> = {
      columns: [this.#selecting(values)],
      options: draftOptions(job, kind),
      fileSize: setting(job, config, 'maxFileBytes'),
      partitionValues: partitions.values,
      checkPartitions: (_, found) => partitions.name(found),
      newPath: (partition) => pathIn(partitions.folderOf(partition), this.#baseName(newFileGroup(''))),
      finish: async (draft, local, { path, partition }) => {
        const folder = partitions.folderOf(partition);
        // Each file counts its rows as one of Spark's tasks does.
        const prefix = `${this.#time}_${count++}_`;
        const fillings = new Map([
          ...this.#labels(folder, baseName(path)),
          ...partitions.fillings(partition),
        ]);
        for (const name of numbered) fillings.set(name, numberedText(prefix));
        await this.#mark(folder);
        return finishDraft(kind, draft, local, fillings);
      },
      describe: ({ path, size, statistics }) =>
        this.#record(required(parseFilePath(path), 'a base file'), baseName(path), size, {
          ...inserted(statistics.rows),
          numWrites: statistics.rows,
        }),
    };
    await new FileWriter(job, location, layout, this.#made).partitions(rows);
  }

  /** A base file that `write` makes at the local path that it is given. Without `facts`, all its rows are inserts. */
  async #addBase(
    target: FileTarget,
    facts: (Tally & Partial<WriteStat>) | undefined,
    write: (localPath: string, name: string) => Promise<{ readonly rows: number }>,
  ): Promise<void> {
    const name = this.#baseName(target);
    const { result, size } = await this.#produce(target, name, (local) => write(local, name));
    this.#record(target, name, size, { numWrites: result.rows, ...(facts ?? inserted(result.rows)) });
  }

  /** `rows` is as for a base file, and `deletes` is a delete block's content. */
  async writeLog(
    slice: FileSlice,
    rows: string | undefined,
    deletes: Buffer | undefined,
    tally: Tally,
    logTime: string,
  ): Promise<void> {
    const header = { instant: this.#time, schema: this.#avroSchema() };
    const blocks: LogBlock[] = [];
    if (rows) {
      const scratch = this.#job.duck.scratchPath('.parquet');
      const kind = { config: this.#state.config, schema: this.#schema };
      const labelled = this.#labelled(rows, slice.partition, slice.fileId);
      await this.#job.duck.overlapping((duck) =>
        writeHudiParquet({ ...this.#job, duck }, kind, labelled, scratch),
      );
      blocks.push({ type: 'parquet', header, content: await readFile(scratch) });
      await rm(scratch);
    }
    if (deletes) blocks.push({ type: 'delete', header, content: deletes });
    const { name, size, logVersion } = await this.writeBlocks(slice, logTime, blocks);
    const baseFile = slice.base?.path.split('/').at(-1) ?? '';
    const logFiles = [...slice.logs.map(({ path }) => path.split('/').at(-1) ?? path), name];
    this.#record({ ...slice, slice }, name, size, {
      ...tally,
      numWrites: tally.numInserts + tally.numUpdateWrites,
      logVersion,
      logOffset: 0,
      baseFile,
      logFiles,
    });
  }

  /** A new log file. Existing ones are never appended to, so a crash cannot tear what is committed. */
  async writeBlocks(target: FileTarget, logTime: string, blocks: readonly LogBlock[], suffix = '') {
    const taken = (await this.#files()).filter(
      ({ fileId, time }) => fileId === target.fileId && time === logTime,
    );
    const logVersion = 1 + Math.max(0, ...taken.map((file) => file.logVersion));
    const name = logFileName(target.fileId, logTime, logVersion, this.#token) + suffix;
    const { size } = await this.#produce(target, name, (local) => writeFile(local, blocks.map(encodeBlock)));
    return { name, size, logVersion };
  }

  /** Takes back every file so far. */
  async remove(): Promise<void> {
    await this.#job.storage.remove(this.#made);
    this.#made.length = this.stats.length = 0;
  }

  #kind(): FileKind {
    const { config } = this.#state;
    return {
      config,
      schema: this.#schema,
      hasBloomFilter: indexBehaviour(this.#job, config).needsBloomFilters,
    };
  }

  async #files(): Promise<readonly StoredFile[]> {
    if (!this.#listed) {
      this.#listed = (await this.#state.files(this.#job)).listed;
      for (const { partition } of this.#listed) this.#marked.add(partition);
    }
    return this.#listed;
  }

  /** Readers and rollbacks see a folder's files only if it has the marker, so that comes first. */
  async #mark(partition: string): Promise<void> {
    await this.#files();
    if (this.#marked.has(partition)) return;
    const partitionDepth = String(partition === '' ? 0 : partition.split('/').length);
    const marker = formatProperties({ commitTime: this.#time, partitionDepth });
    await this.#job.storage.create(inside(this.#state.location, partition, PARTITION_MARKER), marker);
    this.#marked.add(partition);
  }

  async #produce<T>({ partition }: FileTarget, name: string, write: (localPath: string) => Promise<T>) {
    await this.#mark(partition);
    const location = inside(this.#state.location, partition, name);
    this.#made.push(location);
    return this.#job.storage.produce(location, write);
  }

  #avroSchema(): string {
    return JSON.stringify(toAvroSchema(this.#state.config.name, [...META_COLUMNS, ...this.#schema]));
  }

  #record(
    target: FileTarget,
    name: string,
    size: number,
    rest: Tally & Pick<WriteStat, 'numWrites'> & Partial<WriteStat>,
  ): void {
    this.stats.push({
      fileId: target.fileId,
      path: pathIn(target.partition, name),
      partitionPath: target.partition,
      prevCommit: target.slice?.time ?? 'null',
      totalWriteBytes: size,
      fileSizeInBytes: size,
      totalWriteErrors: 0,
      ...rest,
    });
  }
}
