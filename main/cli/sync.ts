import { createInterface } from 'node:readline/promises';
import { type Command, Option } from 'commander';
import { sum } from '../../engine/core/collections.ts';
import { HeadpondError } from '../../engine/core/errors.ts';
import { count } from '../../engine/core/words.ts';
import { printable } from '../../engine/results/printable.ts';
import { ENCRYPTIONS, type Remote } from '../../engine/storage/remote.ts';
import type { Outcome, Request } from '../../engine/sync/push.ts';
import type { Options, Synced } from '../../engine/sync/sync.ts';
import type { Engine } from '../../engine/workspace/context.ts';
import { type Reporting, wholeNumber, withEngine } from './command.ts';
import { fail, say, showError, showWarning, writeResult } from './terminal.ts';

interface Flags extends Options, Remote {
  readonly database?: string;
  readonly watch?: boolean;
  readonly interval?: number;
  readonly yes?: boolean;
}

const MOST_NAMED = 10;

export function addSync(program: Command): void {
  const push = program
    .command('push')
    .summary('copy a table or a database to S3 or a folder')
    .usage('[options] <table> [url]\n       headpond push [options] --database <name> [url]')
    .argument('[table]', 'a name or a path')
    .argument('[url]', 's3://bucket/path, or a folder (default: where it last went)')
    .option('--database <name>', 'push each of its tables, to a folder of the same name')
    .option('--as <format>', 'iceberg: the copy is an Iceberg table too; parquet: plain rows')
    .addOption(new Option('--watch', 'push again after each commit, until stopped').conflicts('dryRun'))
    .option(
      '--interval <seconds>',
      'how often --watch looks for commits (default: 1)',
      wholeNumber(1, 86_400),
    )
    .option('--replace', 'publish a rebuilt or restored table over its old copy')
    .option('--yes', 'do not ask before replacing');
  withCopyOptions(push).action((first: string | undefined, second: string | undefined, flags: Flags) => {
    const { database, as } = flags;
    if (database !== undefined && second !== undefined)
      push.error('Give a table or --database, and not both.');
    if (database === undefined && first === undefined) push.error("error: missing required argument 'table'");
    const request =
      database === undefined ? { table: first ?? '', to: second, as } : { database, to: first, as };
    return withEngine(
      push,
      (engine, reporting) => pushAll(engine, request, flags, reporting),
      remoteOf(flags),
    );
  });

  const pull = program
    .command('pull')
    .summary('copy a table from S3')
    .argument('<url>', 's3://bucket/path')
    .argument('<table>', 'a name or a path');
  withCopyOptions(pull).action((from: string, to: string, flags: Flags) =>
    withEngine(
      pull,
      async (engine, reporting) => {
        const { sync } = await import('../../engine/sync/sync.ts');
        const synced = await engine
          .session()
          .withContext('', (context) => sync(context, from, to, { ...flags, isPull: true }), reporting);
        await report(synced, flags);
      },
      remoteOf(flags),
    ),
  );
}

function withCopyOptions(command: Command): Command {
  return command
    .description('Copy the commits and files that the destination lacks. If it is cut off, run it again.')
    .option('--dry-run', 'list the work, and change nothing')
    .option('--prune', 'also remove files that the source has cleaned away')
    .option('--endpoint <url>', 'an S3-compatible server (default: AWS_ENDPOINT_URL, or AWS)')
    .option('--profile <name>', 'an AWS profile')
    .addOption(new Option('--sse <kind>', 'the server-side encryption to ask for').choices(ENCRYPTIONS))
    .option('--sse-kms-key-id <id>', 'the KMS key to encrypt with');
}

function remoteOf({ endpoint, profile, sse, sseKmsKeyId }: Flags) {
  return { remote: { endpoint, profile, sse, sseKmsKeyId } };
}

async function pushAll(engine: Engine, request: Request, flags: Flags, given: Reporting): Promise<void> {
  const { push } = await import('../../engine/sync/push.ts');
  const reporting = { ...given, onWarning: sayingEachOnce() };
  const { dryRun, prune, replace } = flags;
  const run = (options: Parameters<typeof push>[2]) =>
    engine
      .session()
      .withContext('', (context) => push(context, request, { prune, replace, ...options }), reporting);

  if (replace && !dryRun) await confirmLosses(await run({ dryRun: true }), flags, reporting.signal);
  const outcomes = await run({
    dryRun,
    onOutcome: (outcome) =>
      'error' in outcome ? fail(named(outcome, flags)) : report(outcome.synced, flags),
  });
  if (outcomes.length === 0) say('The database has no tables to push.');
  if (!flags.watch) return;

  const { keepInStep } = await import('../../engine/sync/watch.ts');
  say('Watching for commits. Press Ctrl-C to stop.');
  const failures = new Map(
    outcomes.flatMap((each) => ('error' in each ? [[each.table, each.error.message]] : [])),
  );
  await keepInStep(engine.session(), () => Promise.resolve([request]), {
    ...reporting,
    prune,
    intervalMillis: flags.interval && flags.interval * 1000,
    onOutcome(outcome) {
      if ('synced' in outcome) {
        if (failures.delete(outcome.table) || hasWork(outcome.synced)) say(summary(outcome.synced, flags));
      } else if (failures.get(outcome.table) !== outcome.error.message) {
        failures.set(outcome.table, outcome.error.message);
        showError(named(outcome, flags));
      }
    },
  });
  process.exitCode = Number(failures.size > 0);
}

/** Among a database's tables, an error must say whose it is. */
function named({ table, error }: Extract<Outcome, { error: unknown }>, { database }: Flags): HeadpondError {
  return database === undefined ? error : error.reworded(`${table} was not pushed. ${error.message}`);
}

function sayingEachOnce(): typeof showWarning {
  const said = new Set<string>();
  return (warning) => {
    if (!said.has(warning.message)) showWarning(warning);
    said.add(warning.message);
  };
}

/** A script cannot be asked, and has already said --replace. */
async function confirmLosses(
  planned: readonly Outcome[],
  { yes }: Flags,
  signal: AbortSignal,
): Promise<void> {
  const losses = planned.flatMap((each) =>
    'synced' in each && each.synced.discarded.length > 0 ? each.synced : [],
  );
  for (const { to, discarded, removed } of losses) {
    const more = discarded.length > MOST_NAMED ? ` and ${discarded.length - MOST_NAMED} more` : '';
    const files = removed.length > 0 ? `, with ${count(removed.length, 'file')}` : '';
    say(`${to} will lose ${discarded.slice(0, MOST_NAMED).join(', ')}${more}${files}.`);
  }
  if (losses.length === 0 || yes || !process.stdin.isTTY) return;
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await reader.question('Replace? [y/N] ', { signal }).finally(() => reader.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new HeadpondError('cancelled', 'Nothing was changed.');
}

async function report(synced: Synced, flags: Flags): Promise<void> {
  if (flags.dryRun) await writeResult(listing(synced, flags));
  say(summary(synced, flags));
}

function listing({ to, discarded, files, removed }: Synced, { database }: Flags): string[] {
  const folder = database === undefined ? '' : to.slice(to.lastIndexOf('/') + 1) + '/';
  const lines = [
    ...discarded.map((what) => ['discard', '', folder + what]),
    ...files.map(({ path, size }) => ['copy', size, folder + path]),
    ...removed.map((path) => ['remove', '', folder + path]),
  ];
  return lines.map((line) => `${line.map((part) => printable(String(part))).join('\t')}\n`);
}

function hasWork({ files, removed }: Synced): boolean {
  return files.length + removed.length > 0;
}

function summary(synced: Synced, { dryRun }: Options): string {
  const { to, commits, rows, files, removed } = synced;
  if (!hasWork(synced)) return `${to} is up to date.`;
  const what = rows === undefined ? count(commits, 'commit') : count(rows, 'row');
  const bytes = sum(files, ({ size }) => size);
  const removal =
    removed.length > 0 ? `, and ${dryRun ? 'remove' : 'removed'} ${count(removed.length, 'file')}` : '';
  return `${dryRun ? 'Would copy' : 'Copied'} ${what} (${count(files.length, 'file')}, ${count(bytes, 'byte')}) to ${to}${removal}.`;
}
