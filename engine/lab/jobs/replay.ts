import { asHeadpondError, type ErrorCode, HeadpondError } from '../../core/errors.ts';
import { columnList, text } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { dispatch } from '../../sql/dispatch.ts';
import type { RunStatement } from '../../sql/jobs/block.ts';
import { runJobOn } from '../../sql/jobs/stand-ins.ts';
import { requireTable } from '../../sql/tables.ts';
import { standInsFor } from '../check/search/scratch.ts';
import { BATCH, type Events, ROW } from '../preview/experiment.ts';
import { eventVerdicts, failedVerdicts } from './event-verdicts.ts';
import type { JobExperiment } from './experiment.ts';
import { runAndJudge } from './judge-write.ts';
import { copyOfRows } from './key-changes.ts';
import type { SourceRows } from './source-rows.ts';

/** What a job makes of its events, batch by batch, on scratch tables. */
export interface Replay {
  /** The table before the last batch that ran, and after it. */
  readonly before: Relation;
  readonly after: Relation;
  /** With `judges`: SQL for each event's `id`, `verdict`, `clause` and `reason`. */
  readonly verdicts: string;
  /** The job stops at a batch that fails, as it would on a cluster. */
  readonly failure?: HeadpondError;
}

interface ReplayOptions {
  /** Each batch, as a condition over ROW and BATCH. */
  readonly batches: readonly string[];
  readonly judges?: boolean;
  /** Starts from the tables' rows, and not from empty ones. */
  readonly fromStored?: boolean;
}

interface BatchLimit {
  readonly what: string;
  readonly most: number;
  readonly code: ErrorCode;
}

const PREVIEW: BatchLimit = { what: "A job's preview", most: 100, code: 'invalid' };

/** The numbers of the events' own batches, in order. */
export async function batchNumbers(
  { context, source }: Events,
  { what, most, code } = PREVIEW,
): Promise<number[]> {
  const rows = await context.job.duck.rows<{ batch: bigint }>(
    `SELECT DISTINCT ${BATCH} AS batch FROM (${source.sql}) ORDER BY 1 LIMIT ${most + 1}`,
  );
  if (rows.length <= most) return rows.map(({ batch }) => Number(batch));
  throw new HeadpondError(code, `${what} commits each batch, and takes at most ${most} of them.`, {
    hint: 'Put the events in fewer batches.',
  });
}

export const isBatch = (batch: number) => `${BATCH} = ${batch}`;

export async function replay(experiment: JobExperiment, options: ReplayOptions): Promise<Replay> {
  const { context, body, key, source } = experiment;
  const { duck } = context.job;
  const { tables, judged } = await standInsFor(context.job, experiment.subject, options.fromStored);
  const noun = `the ${body.kind === 'block' ? body.kind : body.kind.toUpperCase()}`;
  const given = source.schema.filter(({ name }) => name !== ROW && name !== BATCH);
  const verdicts = [`SELECT 0::BIGINT AS id, '' AS clause, '' AS verdict, '' AS reason WHERE false`];
  let after = await copyOfRows(context.job, judged);
  let before = after;
  let failure: HeadpondError | undefined;

  for (const [i, batch] of options.batches.entries()) {
    const events = { ...source, sql: `FROM (${experiment.keyed}) WHERE ${batch}` };
    if (failure) {
      const reason = text(`${noun} has failed on an earlier batch`);
      verdicts.push(`SELECT ${ROW}, NULL, 'rejected', ${reason} FROM (${events.sql})`);
      continue;
    }
    context.job.progress(`Running batch ${i + 1} of ${options.batches.length}`);
    const writes: SourceRows[] = [];
    const judging: RunStatement = async (inner, statement) => {
      const isJudged =
        (statement.kind === 'merge' || statement.kind === 'insert') &&
        (await requireTable(inner, statement.table)).location === judged.location;
      if (!isJudged) return dispatch(inner, statement);
      const at = writes.length;
      writes[at] = await runAndJudge(inner, statement, key, (planned) => (writes[at] = planned));
      return undefined;
    };
    const rows = {
      ...source,
      schema: given,
      sql: `SELECT ${columnList(given)} FROM (${events.sql}) ORDER BY ${ROW}`,
    };
    const substitutes = { tables, batch: { source: experiment.subject.batch, rows } };
    await runJobOn(context, body, substitutes, options.judges ? judging : dispatch).catch(
      (error: unknown) => {
        failure = failureOnData(error, judged.location, experiment.table.label);
      },
    );
    [before, after] = [after, await copyOfRows(context.job, judged)];
    if (!options.judges) continue;
    const ran = { events, key, writes, noun, before, after };
    const sql = await (failure
      ? failedVerdicts(duck, ran, `${noun} fails on this batch`)
      : eventVerdicts(duck, ran));
    verdicts.push(`FROM ${(await duck.table(sql)).name}`);
  }
  return { before, after, verdicts: verdicts.join(' UNION ALL '), failure };
}

/** Any other error is a mistake in the job's text, and no outcome of these events. */
function failureOnData(thrown: unknown, location: string, label: string): HeadpondError {
  const error = asHeadpondError(thrown);
  if (error.code !== 'bad-data') throw error;
  return error.reworded(error.message.replaceAll(location, label), { span: error.span });
}
