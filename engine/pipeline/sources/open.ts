import { attempt, HeadpondError, unsupported } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import { badOption, Options } from '../../intake/options.ts';
import { partsOf, readsColumn } from '../../sql/syntax/walk.ts';
import type { Arguments, Context } from '../../workspace/context.ts';
import { argumentsOf } from '../../sql/resolve.ts';
import { keyInSource, sequenceInSource } from '../../sql/statements/apply/feeding.ts';
import { parseName } from '../../sql/syntax/parse.ts';
import { asApplyChanges } from '../../sql/syntax/rule-body.ts';
import type { CreatePipeline, FunctionSource, TableSource } from '../../sql/syntax/tree.ts';
import { isFormatName, pathOf, requireTable } from '../../sql/tables.ts';
import { clauseAcrossRows } from '../across-rows.ts';
import { deadLetterTable } from '../dead-letters.ts';
import { pathArgument, requireOnlyNamed } from '../functions.ts';
import { readFileOptions } from './file-input.ts';
import { filesSource, readStreamOptions } from './files.ts';
import { fileSnapshots, relationSnapshots, requireWholeSnapshots } from './snapshots.ts';
import type { Policy, Source } from './source.ts';
import { tableSource } from './table.ts';
import { readTopicOptions, topicSource } from './topic.ts';

export type Streamed = TableSource | FunctionSource;

export interface Overrides {
  readonly acceptDataLoss?: boolean;
}

export function streamedIn({ body, span }: CreatePipeline): Streamed {
  const [only, ...more] = partsOf(body).filter((part): part is Streamed => 'stream' in part && !!part.stream);
  // A job may read its batch as often as it likes.
  const mayRepeat = body.kind === 'merge' || body.kind === 'block';
  const other = more.find((source) => !mayRepeat || spellingOf(source) !== spellingOf(only));
  if (only && !other) return only;
  if (other)
    throw unsupported('A second STREAM in one pipeline', {
      span: other.stream,
      hint: 'Read it without STREAM, or give it a pipeline of its own.',
    });
  throw new HeadpondError(
    'invalid',
    'The pipeline has no STREAM, so it would read everything on every run.',
    {
      hint: 'Put STREAM before the source whose new rows it should read.',
      span,
    },
  );
}

/** Whether it is a rule FROM SNAPSHOT with no STREAM, whose whole source is read for each batch. */
export function rereadsSnapshot({ body }: CreatePipeline): boolean {
  return (
    body.kind === 'apply-changes' &&
    body.from.snapshot &&
    !partsOf(body).some((part) => 'stream' in part && part.stream)
  );
}

function spellingOf(source: Streamed | undefined): string {
  return JSON.stringify(source, (key, value: unknown) =>
    ['span', 'stream', 'alias'].includes(key) ? undefined : value,
  );
}

/** True unless a rule does no more with the column than store it. */
function decidesBy(body: CreatePipeline['body'], column: string): boolean {
  if (body.kind !== 'apply-changes' || body.keys.columns.some(({ name }) => sameName(name, column)))
    return true;
  return readsColumn(body, column);
}

export function isFiles(context: Context, source: Streamed): boolean {
  if (source.kind === 'function') return source.name === 'read_files';
  const path = pathOf(context, source.name);
  return path !== undefined && !isFormatName(path.format);
}

/** What a source was given, over the `outer` options of its pipeline. `typed` has them as they were written. */
export async function optionsOf(
  context: Context,
  source: Streamed,
  outer: Readonly<Record<string, string>> = {},
) {
  const args: Arguments =
    source.kind === 'function' ? await argumentsOf(context, source) : { positional: [], named: {} };
  const path = source.kind === 'table' && isFiles(context, source) && pathOf(context, source.name);
  const typed = { ...outer, ...args.named, ...(path && { format: path.format, path: path.location }) };
  return { args, typed, options: new Options(typed) };
}

/** The pipeline's OPTIONS count as options of its source. Nothing is connected to yet. */
export async function openSource(
  context: Context,
  statement: CreatePipeline,
  overrides: Overrides = {},
): Promise<Source> {
  const rule = asApplyChanges(statement.body);
  if (rule && rereadsSnapshot(statement)) {
    new Options(statement.options).finish('FROM SNAPSHOT without STREAM');
    return relationSnapshots(rule, {});
  }
  const streamed = streamedIn(statement);
  const { args, options } = await optionsOf(context, streamed, statement.options);
  const policy: Policy = {
    schemaEvolutionMode: options.choice('schemaEvolutionMode', ['addNewColumns', 'failOnNewColumns', 'none']),
    deadLetters: options.text('deadLetterTable'),
    needsUsable: !overrides.acceptDataLoss,
  };

  if (!attempt(() => parseName(deadLetterTable(policy) ?? 'none')))
    throw badOption('deadLetterTable', policy.deadLetters ?? '', "Use a table's name or a path.");
  const { body } = statement;
  const feed = {
    key: rule && keyInSource(rule),
    sequence: rule && sequenceInSource(rule),
    tableFilter: args.tableFilter,
  };

  const { acceptDataLoss } = overrides;

  if (rule?.from.snapshot) {
    requireWholeSnapshots(policy);
    if (!isFiles(context, streamed)) {
      throw unsupported('FROM SNAPSHOT over a STREAM of anything but files', {
        span: streamed.stream,
        hint: 'Leave out STREAM, and each run takes a snapshot of the source.',
      });
    }
    const isWhole = options.flag('wholeSnapshots') || acceptDataLoss;
    const reading = { ...readFileOptions(options), key: feed.key, isWhole };
    const snapshots = fileSnapshots(pathArgument(context, args, options), reading, policy);
    options.finish('read_files in FROM SNAPSHOT');
    return snapshots;
  }
  if (isFiles(context, streamed)) {
    const location = pathArgument(context, args, options);
    const reading = { ...readStreamOptions(options), ...feed };
    options.finish('read_files');
    return filesSource(
      location,
      { ...reading, acceptDataLoss, decidesBy: (column) => decidesBy(body, column) },
      policy,
    );
  }
  if (streamed.kind === 'table') {
    if (streamed.asOf) throw unsupported('Time travel in a STREAM', { span: streamed.asOf.span });
    options.finish('a streamed table');
    const alwaysRescans = clauseAcrossRows(statement) !== undefined;
    return tableSource(await requireTable(context, streamed.name), { alwaysRescans, acceptDataLoss }, policy);
  }
  if (streamed.name === 'read_postgres') {
    const { postgresSource } = await import('../postgres/source.ts');
    return postgresSource(context, statement, { args, options, policy, key: feed.key, acceptDataLoss });
  }
  if (streamed.name !== 'read_kafka') {
    throw unsupported(`STREAM ${streamed.name}`, {
      span: streamed.span,
      hint: 'Stream a table, read_files, read_kafka or read_postgres.',
    });
  }
  requireOnlyNamed(args);
  const topic = readTopicOptions(options);
  const wanted = { ...topic, format: { ...topic.format, ...feed } };
  options.finish('read_kafka');
  const [key, other] = rule?.keys.columns ?? [];
  const likelyKeyColumn = other ? undefined : key?.name;
  return topicSource(
    context.engine,
    { ...wanted, likelyKeyColumn, ...(acceptDataLoss && { lossHint: undefined }) },
    policy,
  );
}
