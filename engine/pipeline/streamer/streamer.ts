import { HeadpondError } from '../../core/errors.ts';
import { an } from '../../core/words.ts';
import { FORMATS } from '../../formats/descriptions.ts';
import type { Engine } from '../../workspace/context.ts';
import type { JobOptions, Session } from '../../workspace/session.ts';
import { quotePath } from '../../sql/syntax/names.ts';
import { toLocation } from '../../storage/location.ts';
import type { Flow } from '../flow.ts';
import { catalogSync, syncedName } from './catalog-sync.ts';
import { checkpoints, keepsV2 } from './checkpoint.ts';
import { hudiClass, loadConfig, type StreamerConfig, type StreamerFlags } from './config.ts';
import { schemasOf } from './schemas.ts';
import { streamerSink } from './sink.ts';
import { type SourceClass, SOURCES } from './sources.ts';
import { transformersOf } from './transformers.ts';
import { KEY, operationOf, writeSettings } from './write-settings.ts';

/** Opens a Streamer job for as long as `work` takes. Relative paths start from `directory`. */
export async function withStreamer<T>(
  engine: Engine,
  flags: StreamerFlags,
  { directory = process.cwd(), ...options }: JobOptions & { readonly directory?: string },
  work: (flow: Flow) => Promise<T>,
): Promise<T> {
  const { storage } = engine;
  const config = await loadConfig(storage, flags, directory);
  const sourceClass = hudiClass('source class', flags.sourceClass ?? 'JsonDFSSource', SOURCES);
  const transformers = await transformersOf(config, storage);
  const schemas = await schemasOf(config, storage);
  const location = toLocation(flags.targetBasePath, directory);
  const { targetFormat: format = 'hudi' } = flags;
  const operation = operationOf(flags);

  const session = engine.session({ directory });
  const tableVersion = await session.withContext(
    '',
    async ({ job }) => {
      const { hudi } = engine.formats;
      return (await hudi.exists(job, location))
        ? (await hudi.open(job, location)).properties['hoodie.table.version']
        : undefined;
    },
    options,
  );
  configure(session, config, sourceClass, operation, tableVersion !== undefined);
  const isV2 = keepsV2(tableVersion ?? config.properties.get('hoodie.write.table.version'));

  const errors = /^true$/i.test(config.properties.get('hoodie.errortable.enable') ?? '')
    ? config.properties.get('hoodie.errortable.base.path')
    : undefined;
  const policy = { deadLetters: errors && toLocation(errors, directory) };
  const source = await sourceClass.open({ engine, config, schemas, policy, isV2 });
  const sink = streamerSink({
    format,
    location,
    operation,
    name: flags.targetTable,
    schema: schemas.target,
    syncAs: flags.enableSync ? quotePath(syncedName(config)) : undefined,
    transformers: [...(sourceClass.shape ? [sourceClass.shape] : []), ...transformers],
  });
  // A backfill must not disturb what the regular job remembers.
  const stream = source.parse ? 'hudi-streamer' : 'hudi-streamer-backfill';
  try {
    return await work({
      name: `${stream} ${location}`,
      stream,
      session,
      text: '',
      source,
      afterBatch: flags.enableSync ? catalogSync(config, location) : undefined,
      sink: { ...sink, ...checkpoints(flags, source, isV2) },
    });
  } finally {
    await source.close?.();
  }
}

/** Flags and properties become the settings that the write path reads. */
function configure(
  { settings }: Session,
  { flags, properties }: StreamerConfig,
  source: SourceClass,
  operation: string,
  exists: boolean,
): void {
  const { title, hasRecordKeys } = FORMATS[flags.targetFormat ?? 'hudi'];
  if (!hasRecordKeys && (flags.filterDupes || operation === 'delete')) {
    throw new HeadpondError(
      'unsupported',
      `--filter-dupes and --op DELETE are not supported on ${an(title)} target.`,
    );
  }
  for (const [key, value] of writeSettings(flags, properties, { exists, payloadClass: source.payloadClass }))
    settings.set(key, value);
  if (!exists && operation === 'upsert' && !settings.values.has(KEY)) {
    throw new HeadpondError('invalid', `An upsert needs ${KEY}.`, {
      hint: 'Set it with --hoodie-conf, or pass --op INSERT.',
    });
  }
}
