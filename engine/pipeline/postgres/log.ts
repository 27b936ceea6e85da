import { setTimeout as sleep } from 'node:timers/promises';
import { HeadpondError } from '../../core/errors.ts';
import { newScratchFolder, removeScratch } from '../../duck/scratch.ts';
import { type Lsn, lsnText, readInt64 } from './lsn.ts';
import { Decoder, type Segment } from './pgoutput.ts';
import { Connection, pgName, type Server, sqlStateOf } from './server.ts';

const MOST_BYTES = 256 * 2 ** 20;
/** Well within wal_sender_timeout, after which the server gives up on a silent reader. */
const HEARTBEAT_MS = 2000;
const POLL_MS = 10;
/** The server takes a moment to notice that the slot's last reader has gone. */
const IN_USE = { code: '55006', tries: 25, pauseMs: 200 };
const GOODBYE_MS = 2000;
const PAGE_BYTES = 8192;
const STALL_MS = 500;
const [KEEPALIVE, DATA_HEADER_BYTES] = ['k'.charCodeAt(0), 25];

export interface Reading {
  readonly slot: string;
  readonly publication: string;
  readonly from: Lsn;
  /** The tables to read, by id, each with its key's columns. */
  readonly keys: ReadonlyMap<number, readonly string[]>;
  /** A segment ends with the transaction that takes it to this many changes. */
  readonly mostChanges: number;
}

/** A replication slot's stream. It reads one segment ahead, onto disk, while the one before is being committed. */
export class Log {
  readonly #connection: Connection;
  readonly #folder: string;
  readonly #decoder: Decoder;
  readonly #mostChanges: number;
  readonly #full: Segment[] = [];
  readonly #heartbeat: NodeJS.Timeout;
  readonly #ended: Promise<unknown>;
  #failure: Error | undefined;
  #isClosing = false;
  #confirmed: Lsn;
  /** While `take` waits: the segment ends at the first commit from here on. */
  #wanted = Infinity;
  /** How far the server last said that it had read. Undefined until it has said anything. */
  #heard: Lsn | undefined;
  #taken: Segment | undefined;

  private constructor(connection: Connection, folder: string, reading: Reading) {
    const { slot, publication, from } = reading;
    this.#connection = connection;
    this.#folder = folder;
    this.#decoder = new Decoder(folder, reading.keys, from);
    this.#mostChanges = reading.mostChanges;
    this.#confirmed = from;
    const names = pgName(publication).replaceAll("'", "''");
    const command = `START_REPLICATION SLOT ${pgName(slot)} LOGICAL ${lsnText(from)} (proto_version '1', publication_names '${names}')`;
    this.#ended = connection
      .copy(command, (bytes, start, end) => this.#receive(bytes.subarray(start, end)))
      .then(
        () => new HeadpondError('storage', `PostgreSQL at ${connection.server.label} is shutting down.`),
        (error: Error) => error,
      )
      .then((error) => (this.#failure = error));
    this.#heartbeat = setInterval(() => this.#report(), HEARTBEAT_MS).unref();
  }

  /** Only one reader can hold a slot, so this also keeps a second runner out. */
  static async open(server: Server, reading: Reading, signal: AbortSignal): Promise<Log> {
    for (let tries = 1; ; tries++) {
      const log = new Log(
        await Connection.open(server, { replication: true }),
        await newScratchFolder(),
        reading,
      );
      try {
        await log.#until(() => log.#heard !== undefined, signal);
        return log;
      } catch (error) {
        await log.close();
        if (sqlStateOf(error) !== IN_USE.code) throw error;
        if (tries === IN_USE.tries)
          throw (error as HeadpondError).with({ hint: 'The pipeline is already running elsewhere.' });
        await sleep(IN_USE.pauseMs, undefined, { signal });
      }
    }
  }

  /** The next transactions: up to `target` at least, unless they are too many. The last segment's files go. */
  async take(target: Lsn, signal: AbortSignal): Promise<Segment & { readonly lag: number }> {
    const folders = [...(this.#taken?.changes.values() ?? [])].flat().map(({ spool }) => spool.folder);
    await Promise.all(folders.map(removeScratch));
    this.#wanted = target;
    let [heard, heardAt] = [this.#heard, Date.now()];
    let isStalled = false;
    await this.#until(() => {
      if (heard !== this.#heard) [heard, heardAt] = [this.#heard, Date.now()];
      // The server may have flushed up to the end of a page in the middle of a record, and cannot yet read that far.
      isStalled =
        target % PAGE_BYTES === 0 &&
        target - (heard ?? 0) < 2 * PAGE_BYTES &&
        Date.now() - heardAt > STALL_MS;
      this.#cutIfDue(isStalled);
      return this.#full.length > 0;
    }, signal);
    this.#wanted = Infinity;
    const segment = (this.#taken = this.#full.shift() as Segment);
    this.#connection.setPaused(this.#full.length > 0);
    return { ...segment, lag: isStalled ? 0 : Math.max(0, target - segment.end) };
  }

  /** Lets the server discard its log up to here. */
  confirm(lsn: Lsn): void {
    this.#confirmed = lsn;
    this.#report();
  }

  /** Waits briefly for the server to end the stream, so that it has heard the last confirmation and freed the slot. */
  async close(): Promise<void> {
    this.#isClosing = true;
    clearInterval(this.#heartbeat);
    if (!this.#failure) {
      this.#connection.setPaused(false);
      this.#connection.reply();
      await Promise.race([this.#ended, sleep(GOODBYE_MS, undefined, { ref: false })]);
    }
    this.#connection.close();
    await removeScratch(this.#folder);
  }

  async #until(isDone: () => boolean, signal: AbortSignal): Promise<void> {
    for (let polls = 0; ; polls++) {
      if (this.#failure) throw this.#failure;
      if (isDone()) return;
      if (polls % 10 === 0) this.#report(true);
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  #receive(bytes: Buffer): void {
    if (this.#isClosing) return;
    const decoder = this.#decoder;
    if (bytes[0] === KEEPALIVE) {
      this.#heard = readInt64(bytes, 1);
      // The log of other tables and databases passes without a message.
      if (!decoder.isInTransaction) decoder.segment.end = Math.max(decoder.segment.end, this.#heard);
    } else {
      this.#heard ??= 0;
      decoder.decode(bytes, DATA_HEADER_BYTES);
    }
    this.#cutIfDue();
  }

  #cutIfDue(isDue = false): void {
    if (this.#decoder.isInTransaction) return;
    const { count, bytes, end } = this.#decoder.segment;
    const isWanted = this.#full.length === 0 && (isDue || end >= this.#wanted);
    if (!isWanted && count < this.#mostChanges && bytes < MOST_BYTES) return;
    this.#full.push(this.#decoder.cut());
    this.#connection.setPaused(true);
  }

  /** A "Standby status update": the positions that were written, flushed and applied, and a clock that may be 0. */
  #report(wantsAnswer = false): void {
    const status = Buffer.alloc(34);
    status.write('r');
    for (const at of [1, 9, 17]) status.writeBigUInt64BE(BigInt(this.#confirmed), at);
    status[33] = Number(wantsAnswer);
    this.#connection.reply(status);
  }
}
