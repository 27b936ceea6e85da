import { randomUUID } from 'node:crypto';
import { HeadpondError, required } from '../../core/errors.ts';
import { readParquet, writeParquet } from '../../duck/parquet.ts';
import { columnList } from '../../duck/quote.ts';
import { materialized } from '../../duck/relation.ts';
import { inside } from '../../storage/location.ts';
import type { RowCounts, Snapshot } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { lostSidecarFile, readSidecar } from '../../table/sidecar.ts';
import { write } from '../../table/write.ts';
import type { Context, Rows } from '../../workspace/context.ts';
import type { Step } from '../batch.ts';
import type { Flow } from '../flow.ts';
import { type FlowState, mirror, stateOf } from '../flow-state.ts';
import { type Progress, progressIn, type Unfinished, withProgress } from '../progress.ts';
import { REBUILD } from '../sources/source.ts';

/*
 * A block with several writes takes a commit for each. The first moves the position and keeps the batch's rows in the
 * sidecar, and each records which statements have run. So after a crash the block goes on with the same rows from its
 * next statement, and no statement is committed twice.
 */

export async function keepBatch(
  job: Job,
  { sidecarFolder }: Snapshot,
  { sql, schema, hidden = [] }: Rows,
  ran: readonly string[],
): Promise<Unfinished> {
  const file = `${randomUUID()}.batch`;
  await job.storage.produce(inside(sidecarFolder, file), (path) =>
    writeParquet(job.duck, `SELECT ${columnList(schema)} FROM (${sql})`, path),
  );
  return { file, schema, hidden, ran };
}

async function keptRows(job: Job, { sidecarFolder }: Snapshot, { file, schema, hidden }: Unfinished) {
  const location = inside(sidecarFolder, file);
  if (!(await job.storage.stat(location))) throw lostSidecarFile(location, 'missing');
  const paths = await job.storage.localPaths([location]);
  return materialized(job.duck, {
    sql: readParquet(paths, schema, { timeZone: job.timeZone }),
    schema,
    hidden,
  });
}

/** Where a flow stands, once it has finished any batch that an earlier run left halfway. */
export async function settledState(
  context: Context,
  flow: Flow,
  { resume, onMoment }: Pick<Step, 'onMoment'> & { resume?: boolean } = {},
): Promise<FlowState> {
  for (;;) {
    const state = await stateOf(context, flow, { resume });
    if (!state.progress.unfinished) return state;
    await finishBatch(context, flow, state.progress, onMoment);
  }
}

/** Commits what is left of a batch. A rival runner may take over at any commit, and then the rest is left to it. */
export async function finishBatch(
  context: Context,
  flow: Flow,
  from: Progress,
  onMoment?: Step['onMoment'],
): Promise<Progress> {
  const { job } = context;
  let progress = from;
  let rows: Rows | undefined;
  while (progress.unfinished) {
    const { token, unfinished } = progress;
    const table = required(await flow.sink.find(context), 'the target of a batch');
    let next = progress;
    const { committed, counts } = await write(job, table, async (snapshot) => {
      const sidecar = await readSidecar(job, snapshot);
      if (progressIn(sidecar, flow).token !== token) return undefined;
      if (!flow.sink.planNext) throw changedMidway();
      rows ??= await keptRows(job, snapshot, unfinished);
      const { changes, settings, ran } = await flow.sink.planNext(context, rows, snapshot, unfinished.ran);
      const advance = {
        token: randomUUID(),
        after: snapshot.version,
        unfinished: ran && { ...unfinished, ran },
      };
      next = { ...progress, ...advance };
      return {
        changes,
        settings,
        sidecar() {
          onMoment?.('before-commit');
          return Promise.resolve(withProgress(sidecar, flow, next));
        },
      };
    });
    if (!committed) break;
    onMoment?.('after-commit');
    progress = withCounts(next, counts);
    if (progress.last) mirror(context, flow, table.location, progress.last);
  }
  return progress;
}

function withCounts(progress: Progress, added: RowCounts): Progress {
  const { last } = progress;
  if (!last) return progress;
  const sums = Object.entries<number>({ ...added }).map(
    ([name, count]) => [name, count + (last.counts[name] ?? 0)] as const,
  );
  return { ...progress, last: { ...last, counts: { ...last.counts, ...Object.fromEntries(sums) } } };
}

export function changedMidway(): HeadpondError {
  return new HeadpondError(
    'invalid',
    'The last batch is only partly written, and the statements that wrote that part have changed since.',
    { hint: `Put those statements back until the batch is finished. The later ones may change. ${REBUILD}` },
  );
}
