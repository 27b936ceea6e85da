import { randomUUID } from 'node:crypto';
import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { sameNames } from '../../core/schema.ts';
import { sum } from '../../core/collections.ts';
import { createTable } from '../../sql/statements/create-table.ts';
import type { CreateCapture, QualifiedName } from '../../sql/syntax/tree.ts';
import { findTable, inCatalog } from '../../sql/tables.ts';
import {
  batchesOf,
  type BatchRecord,
  checkpointOf,
  mirrorBatch,
  mirrorError,
} from '../../state/checkpoints.ts';
import { keyingOf } from '../../table/apply/layout.ts';
import type { Snapshot } from '../../table/format.ts';
import { readSidecar } from '../../table/sidecar.ts';
import { write } from '../../table/write.ts';
import type { Context } from '../../workspace/context.ts';
import type { Format } from '../../workspace/format.ts';
import type { Session } from '../../workspace/session.ts';
import type { Moment } from '../batch.ts';
import { ensureDatabase } from '../databases.ts';
import type { Definition } from '../definitions.ts';
import { hasRows } from '../flow-state.ts';
import type { Status } from '../pipelines.ts';
import { type Progress, progressIn, withProgress } from '../progress.ts';
import type { Reset } from '../reset.ts';
import type { Overrides } from '../sources/open.ts';
import { type CaptureOptions, mirrorName, readCapture } from './capture-statement.ts';
import { lsnText } from './lsn.ts';
import { mirrorProblem, mirrorSchema, planMirror, ruleOf } from './mirror.ts';
import { noteChanges } from './recent.ts';
import { releaseSlot } from './slot.ts';
import { type Delivery, type Position, Subscription, type Target } from './subscription.ts';

const MOST_NAMED = 4;

/** One captured table, as its mirror records it. */
export interface Mirror {
  /** The source table's name, as it was typed. */
  readonly name: string;
  readonly target: QualifiedName;
  readonly format: Format;
  readonly progress: Progress;
  /** Undefined until the table has been copied. */
  readonly position: Position | undefined;
}

export async function openCapture(
  definition: Definition<CreateCapture>,
  overrides: Overrides = {},
): Promise<Capture> {
  const { session, text, file, statement } = definition;
  const options = await session.withContext(text, (context) => readCapture(context, statement), { file });
  return new Capture(definition, { ...options, acceptDataLoss: overrides.acceptDataLoss });
}

/** A pipeline that mirrors several tables through one replication slot. Each mirror commits its own position. */
export class Capture {
  readonly name: string;
  readonly session: Session;
  readonly text: string;
  readonly file: string;
  readonly source: { readonly identity: string; readonly unit: 'bytes'; close(): Promise<void> };
  readonly subscription: Subscription;
  readonly #statement: CreateCapture;
  readonly #options: CaptureOptions;
  /** Kept between batches, so that an idle table costs nothing. Each commit checks its own. */
  #mirrors: Map<string, Mirror> | undefined;

  constructor({ name, session, text, file, statement }: Definition<CreateCapture>, options: CaptureOptions) {
    this.name = name;
    this.session = session;
    this.text = text;
    this.file = file;
    this.subscription = new Subscription(session.engine, name, options);
    this.source = {
      identity: `PostgreSQL at ${options.server.label}`,
      unit: 'bytes',
      close: () => this.subscription.close(),
    };
    this.#statement = statement;
    this.#options = options;
  }

  async nextBatch(
    context: Context,
    onMoment?: (moment: Moment) => void,
  ): Promise<BatchRecord | 'idle' | 'lost'> {
    const { job, engine } = context;
    const since = job.now();
    if (!(await engine.storage.stat(this.file)))
      throw new HeadpondError('cancelled', `The pipeline ${this.name} was dropped.`);
    const mirrors =
      this.#mirrors ?? new Map((await this.mirrors(context)).map((mirror) => [mirror.name, mirror]));
    this.#mirrors = undefined;
    const targets = [...mirrors].map(([name, { position, format }]): [string, Target] => [
      name,
      { position, isReplaceable: true, problemOf: (table) => mirrorProblem(table, format) },
    ]);
    const round = this.subscription.round(job, new Map(targets));
    const written: { readonly delivery: Delivery; readonly record: BatchRecord }[] = [];
    try {
      for (let step = await round.next(); ; step = await round.next()) {
        if (step.done) {
          this.#mirrors = mirrors;
          return written.length > 0 || step.value > 0
            ? this.#record(context, written, step.value, since)
            : 'idle';
        }
        const delivery = step.value;
        const mirror = await this.#commit(context, mirrors.get(delivery.name) as Mirror, delivery, onMoment);
        if (!mirror?.progress.last) return 'lost';
        mirrors.set(mirror.name, mirror);
        written.push({ delivery, record: mirror.progress.last });
        await noteChanges(context, this.name, delivery);
      }
    } finally {
      await round.return(0);
    }
  }

  /** From the tables themselves. */
  async mirrors(context: Context): Promise<Mirror[]> {
    const { job } = context;
    const { database } = this.#statement;
    const mirrors: Mirror[] = [];
    for (const name of this.#options.tables) {
      const target = { parts: [database.name, mirrorName(name)], span: database.span };
      const table = await findTable(context, inCatalog(target));
      const snapshot = await table?.format.open(job, table.location);
      const progress = progressIn(snapshot ? await readSidecar(job, snapshot) : {}, { stream: this.name });
      if (progress.source !== this.#identityOf(name) && (await hasRows(job, snapshot))) {
        throw new HeadpondError(
          'already-exists',
          `${target.parts.join('.')} already has rows, which this pipeline did not capture from ${this.#identityOf(name)}.`,
          {
            hint: 'A copy would replace them. Drop or rename that table, or capture into another database.',
          },
        );
      }
      const isUndone =
        snapshot &&
        progress.token !== '' &&
        (await snapshot.format.undoingRestore?.(job, snapshot, progress.after));
      mirrors.push({
        name,
        target,
        format: table?.format ?? context.engine.formats[this.#options.format],
        progress,
        position: isUndone ? undefined : (progress.position as Position | undefined),
      });
    }
    return mirrors;
  }

  async status({ engine, job }: Context): Promise<Status> {
    const saved = checkpointOf(engine.state, this.name);
    const backlog = await this.subscription
      .backlog(job.signal)
      .catch((error: unknown) => ({ error: asHeadpondError(error).message }));
    return {
      name: this.name,
      source: this.source.identity,
      target: engine.catalog.database(this.#statement.database.name.toLowerCase())?.location,
      checkpoint: saved?.checkpoint ?? undefined,
      last: batchesOf(engine.state, this.name).at(-1),
      schema: undefined,
      lag: undefined,
      unit: this.source.unit,
      deadLetters: undefined,
      error: saved?.error ?? undefined,
      ...backlog,
    };
  }

  /** No position is any use in a new slot, so the next run copies every table again. */
  async reset({ engine, job }: Context): Promise<Reset> {
    await releaseSlot(engine, this.name, () => Promise.resolve(this.#options.server), job.signal);
    mirrorError(engine.state, this.name, this.source.identity, null);
    return 'rereads';
  }

  #identityOf(name: string): string {
    return `${mirrorName(name)} at ${this.#options.server.label}`;
  }

  /** Undefined when something else has moved the mirror's position. */
  async #commit(
    context: Context,
    mirror: Mirror,
    delivery: Delivery,
    onMoment?: (moment: Moment) => void,
  ): Promise<Mirror | undefined> {
    const { job } = context;
    const since = job.now();
    const stream = { stream: this.name };
    const created = (await findTable(context, inCatalog(mirror.target)))
      ? undefined
      : await this.#create(context, mirror, delivery);
    const table = created?.table ?? (await findTable(context, inCatalog(mirror.target)));
    if (!table) return undefined;
    let next: Progress | undefined;
    const written = await write(job, table, async (snapshot) => {
      const sidecar = await readSidecar(job, snapshot);
      const saved = progressIn(sidecar, stream);
      if (saved.token !== mirror.progress.token) return undefined;
      if (mirror.position && (await snapshot.format.undoingRestore?.(job, snapshot, saved.after)))
        return undefined;
      requireSameKey(snapshot, mirror, delivery);
      const plan = await planMirror(job, snapshot, sidecar, delivery, saved.counted);
      const { position, consumed, lag } = delivery;
      const [checkpoint, time] = [lsnText(position.lsn), job.now()];
      const own: Progress = {
        ...saved,
        token: randomUUID(),
        source: this.#identityOf(mirror.name),
        position,
        checkpoint,
        after: snapshot.version,
        counted: saved.counted + ('rows' in delivery ? 0 : delivery.count),
        last: {
          batch: (saved.last?.batch ?? 0) + 1,
          kind: 'read',
          covers: 'rows' in delivery ? 'a copy' : 'the log',
          checkpoint,
          consumed,
          lag,
          time,
          millis: time - since,
          records:
            'rows' in delivery ? delivery.rows.count : sum(delivery.changes, ({ spool }) => spool.rows),
          counts: plan.counts ?? {},
        },
      };
      next = own;
      const withPosition = async () => {
        onMoment?.('before-commit');
        return withProgress((await plan.sidecar?.()) ?? sidecar, stream, own);
      };
      return { changes: plan.changes, sidecar: withPosition };
    }).catch(async (error: unknown) => {
      await created?.undo();
      throw error;
    });
    if (!written.committed || !next?.last) return undefined;
    onMoment?.('after-commit');
    const last = {
      ...next.last,
      counts: Object.keys(next.last.counts).length > 0 ? next.last.counts : { ...written.counts },
    };
    return { ...mirror, progress: { ...next, last }, position: delivery.position };
  }

  async #create(context: Context, { target }: Mirror, { table }: Delivery) {
    const { format, properties } = this.#options;
    const rule = ruleOf(table);
    await ensureDatabase(context, inCatalog(target));
    const created = await createTable(context, target, {
      format,
      properties,
      partitionBy: [],
      schema: mirrorSchema(table),
      rule: rule && keyingOf(rule),
    });
    // A table that the catalog had lost is back, and its position must be read first.
    if (created.attached) await this.mirrors(context);
    return created;
  }

  #record(
    { engine, job }: Context,
    written: readonly { delivery: Delivery; record: BatchRecord }[],
    lag: number,
    since: number,
  ): BatchRecord {
    const counts: Record<string, number> = {};
    for (const [verdict, amount] of written.flatMap(({ record }) => Object.entries(record.counts)))
      counts[verdict] = (counts[verdict] ?? 0) + amount;
    const listed = (what: string, isCopy: boolean) => {
      const names = written
        .filter(({ delivery }) => 'rows' in delivery === isCopy)
        .map(({ delivery }) => mirrorName(delivery.name));
      return names.length === 0
        ? []
        : `${what} ${names.length > MOST_NAMED ? `${names.length} tables` : names.join(', ')}`;
    };
    const saved = checkpointOf(engine.state, this.name);
    const record: BatchRecord = {
      batch: (saved?.batch ?? 0) + 1,
      kind: 'read',
      time: job.now(),
      millis: job.now() - since,
      covers:
        [listed('changes to', false), listed('a copy of', true)].flat().join('; ') ||
        'changes that were already here',
      checkpoint: written.at(-1)?.record.checkpoint ?? saved?.checkpoint ?? undefined,
      consumed: written[0]?.record.consumed ?? 0,
      lag,
      records: sum(written, ({ record: own }) => own.records),
      counts,
    };
    mirrorBatch(
      engine.state,
      { pipeline: this.name, source: this.source.identity, target: this.#statement.database.name },
      record,
    );
    return record;
  }
}

/** A format with record keys fixes them when the table is made. */
function requireSameKey({ key }: Snapshot, { target }: Mirror, { table }: Delivery): void {
  if (key.length === 0 || sameNames(key, ruleOf(table)?.key ?? [])) return;
  const label = target.parts.join('.');
  throw new HeadpondError(
    'invalid',
    `The key of ${table.name} has changed, and ${label} has the record key (${key.join(', ')}).`,
    {
      hint: `Run DROP TABLE ${label}. The next run makes it again.`,
    },
  );
}
