import { readFile, writeFile } from 'node:fs/promises';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { writeParquet } from '../../../duck/parquet.ts';
import { fileList } from '../../../duck/quote.ts';
import { checksumsOf } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { supports } from '../metadata/features.ts';
import { deletedFileRetention } from '../metadata/properties.ts';
import { type Action, formatActions, type Remove } from './actions.ts';
import { logFile, logFolder } from './listing.ts';
import type { TableState } from './state.ts';
import { typedStatistics } from './typed-statistics.ts';

const TEXT_MAP = 'MAP(VARCHAR, VARCHAR)';
const FILE = `path VARCHAR, partitionValues ${TEXT_MAP}, size BIGINT, dataChange BOOLEAN, deletionVector STRUCT(
  storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INTEGER, sizeInBytes INTEGER, cardinality BIGINT),
  baseRowId BIGINT, defaultRowCommitVersion BIGINT`;

const COLUMNS = {
  txn: 'appId VARCHAR, version BIGINT, lastUpdated BIGINT',
  add: `${FILE}, modificationTime BIGINT, tags ${TEXT_MAP}, stats VARCHAR, clusteringProvider VARCHAR`,
  remove: `${FILE}, deletionTimestamp BIGINT, extendedFileMetadata BOOLEAN`,
  metaData: `id VARCHAR, name VARCHAR, description VARCHAR, format STRUCT(provider VARCHAR, options ${TEXT_MAP}),
    schemaString VARCHAR, partitionColumns VARCHAR[], configuration ${TEXT_MAP}, createdTime BIGINT`,
  protocol:
    'minReaderVersion INTEGER, minWriterVersion INTEGER, readerFeatures VARCHAR[], writerFeatures VARCHAR[]',
  domainMetadata: 'domain VARCHAR, configuration VARCHAR, removed BOOLEAN',
};
const V2_COLUMNS = {
  checkpointMetadata: `version BIGINT, tags ${TEXT_MAP}`,
  sidecar: `path VARCHAR, sizeInBytes BIGINT, modificationTime BIGINT, tags ${TEXT_MAP}`,
};
const BATCH = 5000;

/** Writes a single-file checkpoint, which every protocol allows. It appears whole or not at all. */
export async function writeCheckpoint(
  job: Job,
  state: TableState,
  removed: readonly Remove[],
): Promise<void> {
  const { location, version } = state;
  const { content, size } = await checkpointOf(job, state, removed);
  if (!(await job.storage.create(logFile(location, version, 'checkpoint.parquet'), content))) return;
  const hint = {
    version,
    size,
    sizeInBytes: content.length,
    numOfAddFiles: state.files.size,
  };
  const hintFile = `${logFolder(location)}/_last_checkpoint`;
  await job.storage.remove(checksumsOf(hintFile));
  await job.storage.write(hintFile, JSON.stringify(hint));
}

/** A checkpoint's bytes, and the number of its actions. */
export async function checkpointOf(job: Job, state: TableState, removed: readonly Remove[]) {
  const { version, protocol, metadata } = state;
  const isV2 = supports(protocol, 'v2Checkpoint');
  const expiry = job.now() - deletedFileRetention(metadata.configuration);
  const typed = typedStatistics(metadata);
  const actions: Action[] = [
    ...(isV2 ? [{ checkpointMetadata: { version } }] : []),
    { protocol },
    { metaData: metadata },
    ...Array.from(state.transactions.values(), (txn) => ({ txn })),
    ...Array.from(state.domains.values(), (domainMetadata) => ({ domainMetadata })),
    ...Array.from(state.files.values(), (add) => ({
      add: { ...(typed?.withTexts(add) ?? add), dataChange: false },
    })),
    ...removed
      .filter(({ deletionTimestamp = 0 }) => deletionTimestamp > expiry)
      .map((remove) => ({ remove: { ...remove, stats: undefined, dataChange: false } })),
  ];

  const [json, parquet] = [job.duck.scratchPath('.json'), job.duck.scratchPath('.parquet')];
  await writeFile(json, batchesOfLines(actions));
  const add = [COLUMNS.add, ...(typed?.names ?? []).map((name) => `${name} VARCHAR`)].join(', ');
  const columns = Object.entries({ ...COLUMNS, add, ...(isV2 && V2_COLUMNS) }).map(
    ([name, fields]) => `${name}: 'STRUCT(${fields})'`,
  );
  const rows = `FROM read_ndjson(${fileList([json])}, columns = {${columns.join(', ')}}, hive_partitioning = false)`;
  await writeParquet(job.duck, typed ? `SELECT * REPLACE (${typed.sql} AS "add") ${rows}` : rows, parquet);

  return { content: await readFile(parquet), size: actions.length };
}

async function* batchesOfLines(actions: readonly Action[]): AsyncGenerator<string> {
  for (let start = 0; start < actions.length; start += BATCH) {
    yield formatActions(actions.slice(start, start + BATCH));
    await yieldTurn();
  }
}
