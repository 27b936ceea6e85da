import { HeadpondError, unsupported } from '../../core/errors.ts';
import { badOption, Options } from '../../intake/options.ts';
import type { Context } from '../../sql/context.ts';
import { argumentsOf } from '../../sql/resolve.ts';
import { parseName } from '../../sql/syntax/parse.ts';
import type { CreatePipeline, FunctionSource, TableSource } from '../../sql/syntax/tree.ts';
import { isFormatName, pathOf, requireTable } from '../../sql/tables.ts';
import { partsOf } from '../across-rows.ts';
import { deadLetterTable } from '../dead-letters.ts';
import { pathArgument, requireOnlyNamed } from '../functions.ts';
import { filesSource, readStreamOptions } from './files.ts';
import type { Policy, Source } from './source.ts';
import { tableSource } from './table.ts';
import { readTopicOptions, topicSource } from './topic.ts';

export type Streamed = TableSource | FunctionSource;

export interface Overrides {
  readonly acceptDataLoss?: boolean;
}

export function streamedIn({ body, span }: CreatePipeline): Streamed {
  const [only, other] = partsOf(body).filter((part): part is Streamed => 'stream' in part && !!part.stream);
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

function requireTableName(policy: Policy): void {
  try {
    parseName(deadLetterTable(policy) ?? 'none');
  } catch {
    throw badOption('deadLetterTable', policy.deadLetters ?? '', "Use a table's name or a path.");
  }
}

/** The pipeline's OPTIONS count as options of its source. Nothing is connected to yet. */
export async function openSource(
  context: Context,
  statement: CreatePipeline,
  overrides: Overrides = {},
): Promise<Source> {
  const streamed = streamedIn(statement);
  const args =
    streamed.kind === 'function' ? await argumentsOf(context, streamed) : { positional: [], named: {} };
  const path = streamed.kind === 'table' ? pathOf(context, streamed.name) : undefined;
  const plain = path && !isFormatName(path.format) ? path : undefined;
  const options = new Options({
    ...statement.options,
    ...args.named,
    ...(plain && { format: plain.format, path: plain.location }),
  });
  const policy: Policy = {
    schemaEvolutionMode: options.choice('schemaEvolutionMode', ['addNewColumns', 'failOnNewColumns', 'none']),
    deadLetters: options.text('deadLetterTable'),
  };

  requireTableName(policy);

  if (streamed.kind === 'table' && !plain) {
    if (streamed.asOf) throw unsupported('Time travel in a STREAM', { span: streamed.asOf.span });
    options.finish('a streamed table');
    return tableSource(await requireTable(context, streamed.name), policy);
  }
  if (streamed.kind === 'table' || streamed.name === 'read_files') {
    const location = pathArgument(context, args, options);
    const reading = readStreamOptions(options);
    options.finish('read_files');
    return filesSource(location, reading, policy);
  }
  if (streamed.name !== 'read_kafka') {
    throw unsupported(`STREAM ${streamed.name}`, {
      span: streamed.span,
      hint: 'Stream a table, read_files or read_kafka.',
    });
  }
  requireOnlyNamed(args);
  const wanted = readTopicOptions(options);
  options.finish('read_kafka');
  return topicSource(
    context.engine,
    overrides.acceptDataLoss ? { ...wanted, lossHint: undefined } : wanted,
    policy,
  );
}
