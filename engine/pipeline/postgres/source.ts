import { findField } from '../../core/schema.ts';
import { type Field, LONG, STRING, TIMESTAMP } from '../../core/types.ts';
import { raise } from '../../duck/errors.ts';
import { text } from '../../duck/quote.ts';
import type { Options } from '../../intake/options.ts';
import { PLACEHOLDER, placeholderOf } from '../../merge/placeholder.ts';
import { textOf } from '../../sql/syntax/place.ts';
import type { CreatePipeline } from '../../sql/syntax/tree.ts';
import { END_AT, SEQUENCE, START_AT } from '../../table/apply/layout.ts';
import type { Job } from '../../table/job.ts';
import type { Arguments, Context } from '../../workspace/context.ts';
import { COUNT, hidden, type Input, OP, ORIGIN, POSITION } from '../input.ts';
import { relationInput } from '../sources/relation-input.ts';
import type { Policy, Source } from '../sources/source.ts';
import type { Table } from './catalog.ts';
import type { Problem } from './checks.ts';
import { EVENT, eventsOf } from './events.ts';
import { lsnText } from './lsn.ts';
import { readWanted, type Wanted } from './options.ts';
import { type CopyDelivery, type Delivery, type Position, Subscription } from './subscription.ts';

interface Call extends Pick<Wanted, 'key' | 'acceptDataLoss'> {
  readonly args: Arguments;
  readonly options: Options;
  readonly policy: Policy;
}

/** `STREAM read_postgres(…)`: one table's rows, and then its changes. */
export function postgresSource(
  context: Context,
  statement: CreatePipeline,
  { args, options, policy, ...given }: Call,
): Source<Position> {
  const wanted = { ...readWanted(args, options, 'table'), ...given };
  const subscription = new Subscription(context.engine, statement.name.name.toLowerCase(), wanted);
  const { body } = statement;
  const knowsPlaceholders = body.kind === 'apply-changes' || textOf(context.text, body).includes(PLACEHOLDER);
  const [name = ''] = wanted.tables;
  const problemOf = (table: Table) => ruleProblem(body, table);
  let round: ReturnType<Subscription['round']> | undefined;
  const abandon = async () => {
    await round?.return(0);
    round = undefined;
  };
  return {
    identity: `${name} at ${wanted.server.label}`,
    unit: 'bytes',
    policy,
    hasSchema: true,

    async next({ job }, state) {
      await abandon();
      const isReplaceable = followsCopies(body) && state.ownsTarget;
      // After a reset, a new copy alone would not remove the rows that were deleted meanwhile.
      const position = state.position ?? (isReplaceable ? undefined : state.earlier);
      for (;;) {
        round = subscription.round(job, new Map([[name, { position, isReplaceable, problemOf }]]));
        const step = await round.next();
        if (step.done && step.value === 0) return undefined;
        if (step.done) continue;
        const delivery = step.value;
        const checkpoint = lsnText(delivery.position.lsn);
        const replaces = (state.position ?? state.earlier) !== undefined;
        return {
          position: delivery.position,
          checkpoint,
          covers: 'rows' in delivery ? `a copy at ${checkpoint}` : `the log up to ${checkpoint}`,
          consumed: delivery.consumed,
          lag: delivery.lag,
          input: await inputOf(job, delivery, replaces, knowsPlaceholders),
        };
      }
    },

    async committed() {
      await round?.next();
      await abandon();
    },

    lag: async ({ job }) => (await subscription.backlog(job.signal)).lag,
    backlog: (signal) => subscription.backlog(signal),

    async close() {
      await abandon();
      await subscription.close();
    },
  };
}

/** Whether a truncate and a new copy, sent through the pipeline, leave its target as if it had missed nothing. */
function followsCopies(body: CreatePipeline['body']): boolean {
  if (body.kind !== 'apply-changes') return false;
  return (
    body.from.source.kind === 'function' && !body.where && !body.truncateWhen && body.storedAs?.scdType !== 2
  );
}

/** A rule would refuse such a column itself, but only once the slot was made and the table copied. */
function ruleProblem(body: CreatePipeline['body'], { name, columns }: Table): Problem | undefined {
  if (body.kind !== 'apply-changes' || body.from.source.kind !== 'function' || body.columns) return undefined;
  const storesSequence = body.sequenceBy?.expressions.every(
    (part) => part.kind === 'column' && findField(columns, part.parts.at(-1) ?? ''),
  );
  const added = body.storedAs?.scdType === 2 ? [START_AT, END_AT] : storesSequence ? [] : [SEQUENCE];
  const taken = added.find((column) => findField(columns, column));
  if (taken === undefined) return undefined;
  return {
    message: `${name} has a column ${taken}, which this rule needs for itself.`,
    advice: `Leave it out with COLUMNS * EXCEPT (${taken}), or rename it in a SELECT.`,
  };
}

async function inputOf(
  job: Job,
  delivery: Delivery,
  replaces: boolean,
  knowsPlaceholders: boolean,
): Promise<Input | undefined> {
  const { name } = delivery.table;
  if ('changes' in delivery && delivery.changes.length === 0) return undefined;
  const standIn = (column: Field) =>
    (knowsPlaceholders ? placeholderOf(column.type) : undefined) ??
    raise(
      'bad-data',
      text(
        `An update left the large value in ${column.name} unchanged, so the log lacks it, and the pipeline would lose it. In PostgreSQL, run ALTER TABLE ${name} REPLICA IDENTITY FULL; and then rebuild the pipeline.`,
      ),
    );
  const { sql, schema } = 'rows' in delivery ? copyEvents(delivery, replaces) : eventsOf(delivery, standIn);
  const lsn = `printf('%X/%X', ${EVENT.lsn} >> 32, ${EVENT.lsn} & ${2 ** 32 - 1})`;
  return {
    ...(await relationInput(job, sql, schema, name)),
    hidden: [
      // A rule knows a change of key by a delete and an insert at one position.
      hidden(POSITION, LONG, `${COUNT} - (${EVENT.op} = 'k')::INT`),
      hidden(OP, STRING, `replace(${EVENT.op}, 'k', 'i')`),
      hidden(ORIGIN, STRING, `concat(${lsn}, '#', ${COUNT})`),
      hidden('_lsn', LONG, EVENT.lsn),
      hidden('_xid', LONG, EVENT.xid),
      hidden('_commit_time', TIMESTAMP, `make_timestamptz(${EVENT.micros})`),
    ],
    feed: { tables: [], filteredBy: [], logs: {} },
  };
}

/** A copy's rows are inserts. They follow a truncate if they are to take the place of earlier ones. */
function copyEvents({ rows, position, micros }: CopyDelivery, replaces: boolean) {
  const about = (op: string) =>
    `'${op}' AS ${EVENT.op}, ${position.lsn}::BIGINT AS ${EVENT.lsn}, ${micros}::BIGINT AS ${EVENT.micros}, NULL::BIGINT AS ${EVENT.xid}`;
  const inserts = `SELECT *, ${about('i')} FROM (${rows.sql})`;
  return {
    schema: rows.schema,
    sql: replaces ? `SELECT ${about('t')} UNION ALL BY NAME ${inserts}` : inserts,
  };
}
