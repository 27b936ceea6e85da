import { isDeepStrictEqual } from 'node:util';
import { HeadpondError } from '../../core/errors.ts';
import type { Job } from '../../table/job.ts';
import type { Engine } from '../../workspace/context.ts';
import { type Attachment, ensureSlot, type OpenLedger, publish } from './attach.ts';
import { noSuchSourceTable, type Shape, shapeOf, type Table } from './catalog.ts';
import { factsOf, type Problem } from './checks.ts';
import { driftOf } from './drift.ts';
import { readLedger, writeLedger } from './ledger.ts';
import { Log } from './log.ts';
import type { Lsn } from './lsn.ts';
import type { Wanted } from './options.ts';
import type { Changes, Segment } from './pgoutput.ts';
import { Connection, withConnection } from './server.ts';
import { endOfLog, findSlot, lossOf } from './slot.ts';
import { snapshotsOf, type TableSnapshot } from './snapshot.ts';

/** A table that is altered while it waits for its copy is tried again with a new snapshot. */
const SNAPSHOT_TRIES = 10;

/** Committed with a table's rows: they show every transaction that commits before `lsn`, and no other. */
export interface Position {
  readonly slot: string;
  readonly lsn: Lsn;
  readonly shape: Shape;
}

/** Where one table's target stands. */
export interface Target {
  readonly position: Position | undefined;
  /** A new copy of the table can take the place of what the target has. */
  readonly isReplaceable: boolean;
  /** Why it could not hold the table. It is asked before anything is created, and before each batch. */
  readonly problemOf: (table: Table) => Problem | undefined;
}

interface ForTable {
  /** The table's name as it was given. */
  readonly name: string;
  readonly table: Table;
  readonly position: Position;
  /** Bytes of log that the round reads, and that it leaves waiting. */
  readonly consumed: number;
  readonly lag: number;
}

export type CopyDelivery = ForTable & Pick<TableSnapshot, 'rows' | 'micros'>;

export interface ChangesDelivery extends ForTable {
  /** Empty when only the table's shape has changed. Changes that commit before `from` are to be left out. */
  readonly changes: readonly Changes[];
  readonly from: Lsn;
  /** No change has a higher number. */
  readonly count: number;
}

export type Delivery = CopyDelivery | ChangesDelivery;

interface Open extends Attachment {
  readonly log: Log;
  ledger: OpenLedger;
  /** The end of the log when the last round found nothing more in it. */
  idleAt?: Lsn;
}

/** Reads tables through one replication slot: first a copy of each, and then its changes. */
export class Subscription {
  readonly wanted: Wanted;
  readonly #engine: Engine;
  readonly #pipeline: string;
  #open: Open | undefined;

  constructor(engine: Engine, pipeline: string, wanted: Wanted) {
    this.#engine = engine;
    this.#pipeline = pipeline;
    this.wanted = wanted;
  }

  /**
   * Gives what is new, a table at a time, and returns the bytes of log that still wait. Asking for the next delivery
   * says that the last is committed, and only after them all does the server hear of it. A round that is abandoned
   * ends the stream, so the next one reads the same again.
   */
  async *round(job: Job, targets: ReadonlyMap<string, Target>): AsyncGenerator<Delivery, number> {
    let staysOpen = false;
    try {
      const open = (this.#open ??= await this.#attach(job, targets));
      const end = await endOfLog(open.control, job.signal);
      const positions = this.#usablePositions(job, open, targets);
      if (end === open.idleAt && this.#isAsLeft(open, positions)) {
        staysOpen = true;
        return 0;
      }
      const segment = positions.size > 0 ? await open.log.take(end, job.signal) : undefined;
      const amounts = {
        consumed: Math.max(0, (segment?.end ?? 0) - open.ledger.confirmed),
        lag: segment?.lag ?? 0,
      };
      // The catalog is read after the log, so that it shows whatever happened to a table within the segment.
      const tables = await this.#publish(job, open, targets);
      const reached = new Map<string, Lsn>();
      const toCopy: string[] = [];
      let hasDrifted = false;

      for (const [name, table] of tables) {
        const was = positions.get(name);
        const changes = was && segment ? changesSince(segment, table, was) : [];
        const drift = was && driftOf(was.shape, table, changes);
        hasDrifted ||= !was || drift !== undefined;
        if (!was || !segment || (drift && this.#copiesAgain(job, table.name, targets.get(name), drift))) {
          toCopy.push(name);
          continue;
        }
        const position = { slot: was.slot, lsn: Math.max(was.lsn, segment.end), shape: shapeOf(table) };
        const isNew =
          changes.length > 0 ||
          !isDeepStrictEqual(position.shape, was.shape) ||
          was !== targets.get(name)?.position;
        if (isNew) yield { name, table, position, changes, from: was.lsn, count: segment.count, ...amounts };
        reached.set(name, (isNew ? position : was).lsn);
      }

      let through = segment?.end ?? Infinity;
      for await (const delivery of this.#copies(job, open, toCopy)) {
        yield { ...delivery, ...amounts };
        reached.set(delivery.name, delivery.position.lsn);
        through = Math.min(through, delivery.position.lsn);
      }
      await this.#confirm(open, through, reached);
      open.idleAt = amounts.lag === 0 ? end : undefined;
      // The stream was told each table's id and key when it began.
      staysOpen = !hasDrifted;
      return amounts.lag;
    } finally {
      if (!staysOpen) await this.close();
    }
  }

  /** Bytes of log: those that wait to be read, and those that the server keeps. Both are 0 before the first run. */
  async backlog(signal: AbortSignal): Promise<{ slot?: string; lag: number; retained: number }> {
    const first = await readLedger(this.#engine, this.#pipeline);
    if (first?.confirmed === undefined) return { lag: 0, retained: 0 };
    const slot = await withConnection(this.wanted.server, (connection) =>
      findSlot(connection, first.slot, signal),
    );
    const { confirmed = first.confirmed } = (await readLedger(this.#engine, this.#pipeline)) ?? {};
    const loss = lossOf(slot, confirmed);
    if (!slot || loss) throw new HeadpondError('corrupt', `The replication slot ${first.slot} ${loss}.`);
    return { slot: first.slot, lag: slot.end - confirmed, retained: slot.retained };
  }

  async close(): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    open?.control.close();
    await open?.log.close();
  }

  async #attach(job: Job, targets: ReadonlyMap<string, Target>): Promise<Open> {
    const { wanted } = this;
    const { signal } = job;
    const control = await Connection.open(wanted.server);
    try {
      const facts = await factsOf(control, signal);
      const attachment = {
        engine: this.#engine,
        pipeline: this.#pipeline,
        wanted,
        control,
        facts,
        targetProblem: (name: string, table: Table) => targets.get(name)?.problemOf(table),
      };
      const named = [...targets.values()].flatMap(({ position }) => position?.slot ?? []);
      const ledger = await ensureSlot(job, attachment, named);
      const tables = await this.#publish(job, { ...attachment, ledger }, targets);
      const { slot, confirmed: from } = ledger;
      const keys = new Map([...tables.values()].map(({ id, key }) => [id, key]));
      const reading = {
        slot,
        publication: wanted.publication ?? slot,
        from,
        keys,
        mostChanges: wanted.mostChanges,
      };
      const log = await Log.open(wanted.server, reading, signal);
      if ((await readLedger(this.#engine, this.#pipeline))?.confirmed === from)
        return { ...attachment, ledger, log };
      await log.close();
      throw new HeadpondError(
        'storage',
        `Another run of ${this.#pipeline} has just moved its replication slot.`,
      );
    } catch (error) {
      control.close();
      throw error;
    }
  }

  /** One table that was dropped does not stop the others, since the server would then keep their log. */
  async #publish(job: Job, open: Attachment & { ledger: OpenLedger }, targets: ReadonlyMap<string, Target>) {
    const tables = await publish(job, open, open.ledger);
    for (const name of this.wanted.tables.filter((own) => !tables.has(own))) {
      if (tables.size === 0 || !targets.get(name)?.position) throw noSuchSourceTable(open.control, name);
      job.warn({
        message: `${name} has been dropped or renamed in PostgreSQL. Its table here keeps the rows that it had.`,
      });
    }
    for (const { name, generated } of tables.values()) {
      if (generated.length > 0)
        job.warn({
          message: `The log leaves out the generated columns of ${name}, so they are not captured: ${generated.join(', ')}.`,
        });
    }
    return tables;
  }

  /** The positions that the slot can go on from. */
  #usablePositions(job: Job, { ledger }: Open, targets: ReadonlyMap<string, Target>): Map<string, Position> {
    const usable = new Map<string, Position>();
    for (const [name, target] of targets) {
      const { position } = target;
      if (!position) continue;
      const needed = Object.hasOwn(ledger.tables, name) ? ledger.tables[name] : undefined;
      const gap =
        position.slot !== ledger.slot
          ? 'its replication slot is a new one'
          : position.lsn < (needed ?? ledger.confirmed) && 'its table here is behind the replication slot';
      if (!gap) usable.set(name, position);
      else if (!this.#copiesAgain(job, name, target, gap))
        usable.set(name, { ...position, slot: ledger.slot, lsn: ledger.confirmed });
    }
    return usable;
  }

  #isAsLeft({ ledger }: Open, positions: ReadonlyMap<string, Position>): boolean {
    return Object.entries(ledger.tables).every(([name, lsn]) => positions.get(name)?.lsn === lsn);
  }

  /** For a table that the log cannot bring up to date. False when its target is to go on from the log all the same. */
  #copiesAgain(job: Job, name: string, target: Target | undefined, reason: string): boolean {
    if (target?.isReplaceable) job.warn({ message: `${name} is copied again, because ${reason}.` });
    else if (this.wanted.acceptDataLoss)
      job.warn({ message: `The rows read from ${name} so far stay as they are, although ${reason}.` });
    else {
      throw new HeadpondError(
        'bad-data',
        `The log cannot bring the rows of ${name} up to date, because ${reason}.`,
        {
          hint: 'To copy the table again into an emptied target, reset the pipeline with --rebuild, or rebuild => true. To keep the earlier rows as they are and go on, run it with --accept-data-loss.',
        },
      );
    }
    return target?.isReplaceable ?? false;
  }

  async *#copies(job: Job, open: Open, names: readonly string[]) {
    const { slot } = open.ledger;
    const lookup = { ...this.wanted, publication: this.wanted.publication ?? slot, signal: job.signal };
    let waiting = names;
    for (let tries = 1; waiting.length > 0; tries++) {
      if (tries > SNAPSHOT_TRIES)
        throw new HeadpondError(
          'storage',
          `${waiting.join(', ')} kept being altered while waiting to be copied.`,
        );
      for await (const { lsn, ...copy } of snapshotsOf(job, open.control, waiting, lookup)) {
        yield { ...copy, position: { slot, lsn, shape: shapeOf(copy.table) } };
        waiting = waiting.filter((name) => name !== copy.name);
      }
      // A table may have been dropped, or dropped and created again.
      const tables = waiting.length > 0 ? await publish(job, open, open.ledger) : undefined;
      waiting = waiting.filter((name) => tables?.has(name));
    }
  }

  async #confirm(open: Open, through: Lsn, reached: ReadonlyMap<string, Lsn>): Promise<void> {
    const confirmed = Number.isFinite(through)
      ? Math.max(open.ledger.confirmed, through)
      : open.ledger.confirmed;
    const ledger = { ...open.ledger, confirmed, tables: Object.fromEntries(reached) };
    if (isDeepStrictEqual(ledger, open.ledger)) return;
    await writeLedger(this.#engine, this.#pipeline, ledger);
    open.ledger = ledger;
    open.log.confirm(confirmed);
  }
}

function changesSince({ changes }: Segment, { id }: Table, { lsn }: Position): Changes[] {
  return (changes.get(id) ?? []).filter((run) => run.lsn >= lsn);
}
