import { HeadpondError } from '../../core/errors.ts';
import type { Storage } from '../../storage/storage.ts';
import { loadConfig, type StreamerFlags } from './config.ts';
import type { StreamerCommand } from './flags.ts';

const MULTI_TABLE = 'The multi-table Streamer';

/** The flags of each table that a command writes. With `--config-folder` it is HoodieMultiTableStreamer's, and has several. */
export async function tablesOf(
  storage: Storage,
  command: StreamerCommand,
  directory: string,
): Promise<StreamerFlags[]> {
  const { configFolder, basePathPrefix, targetBasePath = '', targetTable = '' } = command;
  const flags = { ...command, targetBasePath, targetTable };
  if (configFolder === undefined) return [flags];

  const common = await loadConfig(storage, flags, directory);
  const tableFlags = async (listed: string): Promise<StreamerFlags> => {
    const [table = '', database = 'default'] = listed.trim().split('.').reverse();
    const tableProps =
      common.get(`ingestion.${database}.${table}.configFile`) ??
      `${configFolder}/${database}_${table}_config.properties`;
    const own = await loadConfig(storage, { ...flags, tableProps }, directory);
    const path =
      own.get('ingestion.targetBasePath') ??
      (basePathPrefix && `${basePathPrefix.replace(/\/$/, '')}/${database}/${table}`);
    if (!path)
      throw new HeadpondError(
        'invalid',
        `${MULTI_TABLE} needs --base-path-prefix, or hoodie.streamer.ingestion.targetBasePath for ${listed}.`,
      );
    // Each table's subjects in the registry follow from its topic.
    const registry = (key: string, side: string) => {
      const [base, suffix] = [
        own.get('schemaprovider.registry.baseUrl'),
        own.get('schemaprovider.registry.urlSuffix') ?? own.get(`schemaprovider.registry.${side}UrlSuffix`),
      ];
      if (own.get(key) || !base || !suffix) return [];
      return [`hoodie.streamer.${key}=${base}${own.require('source.kafka.topic', MULTI_TABLE)}${suffix}`];
    };
    const transformers = own.get('transformer.class');
    return {
      ...flags,
      tableProps,
      targetBasePath: path,
      targetTable: table,
      transformerClass: transformers ? [transformers] : flags.transformerClass,
      hoodieConf: [
        ...(flags.hoodieConf ?? []),
        ...registry('schemaprovider.registry.url', 'source'),
        ...registry('schemaprovider.registry.targetUrl', 'target'),
      ],
    };
  };
  return Promise.all(common.require('ingestion.tablesToBeIngested', MULTI_TABLE).split(',').map(tableFlags));
}

/** As in Hudi, a table that fails does not hold up the others. The first failure is thrown when all have had their turn. */
export async function forEachTable(
  tables: readonly StreamerFlags[],
  work: (flags: StreamerFlags) => Promise<unknown>,
): Promise<void> {
  const failures = (await Promise.allSettled(tables.map(work))).flatMap((outcome, i) =>
    outcome.status === 'rejected'
      ? [{ error: outcome.reason as unknown, table: tables[i]?.targetTable }]
      : [],
  );
  const [first] = failures;
  if (!first) return;
  if (tables.length === 1 || !(first.error instanceof HeadpondError) || first.error.code === 'cancelled')
    throw first.error;
  const { message, place } = first.error;
  const names = failures.map(({ table }) => table).join(', ');
  throw first.error.reworded(`${names} failed. ${first.table}: ${message}`, { place });
}
