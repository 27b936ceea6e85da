import { type Command, Option } from 'commander';
import type { Flow } from '../../engine/pipeline/flow.ts';
import type { RunOptions } from '../../engine/pipeline/runner.ts';
import { type Reporting, wholeNumber, withEngine } from './command.ts';
import { openOutput, type OutputOptions, withOutputOptions } from './output.ts';
import { say } from './terminal.ts';

interface RunFlags {
  readonly continuous?: boolean;
  readonly interval?: number;
  readonly acceptDataLoss?: boolean;
  readonly engine: 'headpond' | 'spark';
  readonly master?: string;
}

const runner = () => import('../../engine/pipeline/runner.ts');
const reports = () => import('../../engine/pipeline/reports.ts');

export function addPipeline(program: Command): void {
  const pipeline = program
    .command('pipeline')
    .description('run or look at a pipeline made by CREATE PIPELINE');

  pipeline
    .command('run <name> [spark-submit-options...]')
    .description('catch up with the source, and exit')
    .option('--continuous', 'keep going until stopped')
    .option('--interval <seconds>', 'the least time between batches', wholeNumber(0))
    .option('--accept-data-loss', 'go on when offsets were removed before they were read')
    .addOption(
      new Option('--engine <engine>', 'what runs it').choices(['headpond', 'spark']).default('headpond'),
    )
    .option('--master <url>', "Spark's master; options after -- go to spark-submit")
    .action((name: string, sparkArguments: string[], flags: RunFlags, command: Command) => {
      const { continuous, interval = 0, master } = flags;
      const misuse = misuseOf(flags, sparkArguments);
      if (misuse) command.error(`error: ${misuse}`);
      return withFlow(command, name, async (flow, reporting) => {
        const until = continuous ? 'stopped' : 'caught-up';
        const options = { ...reporting, until, intervalMillis: interval * 1000 } as const;
        if (master === undefined) return runAndReport(flow, options);
        const { runOnSpark } = await import('../../engine/export/submit.ts');
        return runOnSpark(flow, { ...options, master, sparkArguments, onLine: say });
      });
    });

  withOutputOptions(pipeline.command('status <name>'))
    .description('show its checkpoint, lag and dead letters')
    .action((name: string, options: OutputOptions, command: Command) =>
      withFlow(command, name, async (flow, reporting) => {
        const { statusOf } = await import('../../engine/pipeline/pipelines.ts');
        const row = (await reports()).statusRow(await statusOf(flow, reporting));
        const output = openOutput(flow.session.engine, options, reporting.signal);
        await flow.session.withContext('', ({ job }) => output.add(job, row, true), reporting);
        await output.finish();
      }),
    );

  pipeline
    .command('reset <name>')
    .description('forget its position, so that the next run reads the source from its start')
    .action((name: string, _: unknown, command: Command) =>
      withFlow(command, name, async (flow, reporting) => {
        const wasReset = await (await runner()).resetFlow(flow, reporting);
        say(
          wasReset
            ? `${flow.name} will read its source from the start. The target keeps its rows.`
            : `${flow.name} has read nothing yet.`,
        );
      }),
    );

  pipeline
    .command('replay <name>')
    .description('try its dead letters again')
    .action((name: string, _: unknown, command: Command) =>
      withFlow(command, name, async (flow, reporting) => {
        const record = await (await runner()).replayFlow(flow, reporting);
        say(record ? (await reports()).batchLine(record, flow.source.unit) : 'No dead letter is waiting.');
      }),
    );
}

function misuseOf(
  { engine, master, acceptDataLoss }: RunFlags,
  sparkArguments: string[],
): string | undefined {
  if (engine === 'headpond') {
    const extra = master === undefined ? sparkArguments[0] : '--master';
    return extra === undefined ? undefined : `${extra} goes with --engine spark`;
  }
  if (acceptDataLoss)
    return '--accept-data-loss does not go with --engine spark; set failOnDataLoss => false';
  return master ? undefined : '--engine spark needs --master, such as spark://host:7077 or local[*]';
}

function withFlow(
  command: Command,
  name: string,
  work: (flow: Flow, reporting: Reporting) => Promise<void>,
): Promise<void> {
  return withEngine(command, async (engine, reporting) => {
    const { withPipeline } = await import('../../engine/pipeline/pipelines.ts');
    await withPipeline(engine, name, (flow) => work(flow, reporting), command.opts<RunFlags>());
  });
}

/** Says a line for each batch. */
export async function runAndReport(flow: Flow, options: RunOptions): Promise<void> {
  const [{ runFlow }, { batchLine }] = await Promise.all([runner(), reports()]);
  let batches = 0;
  await runFlow(flow, {
    ...options,
    onBatch(record) {
      batches++;
      say(batchLine(record, flow.source.unit));
    },
  });
  if (batches === 0) say('Nothing new, so nothing was committed.');
}
