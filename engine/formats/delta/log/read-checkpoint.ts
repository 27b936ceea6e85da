import { HeadpondError } from '../../../core/errors.ts';
import type { DataType } from '../../../core/types.ts';
import { fileList, ident } from '../../../duck/quote.ts';
import { member, reshape } from '../../../duck/reshape.ts';
import { streamColumns } from '../../../duck/stream.ts';
import { baseName, inside, parentOf } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { decodePath } from '../files/paths.ts';
import { type Action, parseAction, parseActions } from './actions.ts';
import type { Checkpoint } from './listing.ts';

const KINDS = ['protocol', 'metaData', 'txn', 'domainMetadata', 'add', 'sidecar'];

/** Hands over the actions of a classic, multi-part or V2 checkpoint, a batch at a time. */
export async function readCheckpoint(
  job: Job,
  { locations }: Checkpoint,
  withRemoved: boolean,
  take: (actions: readonly Action[]) => void,
): Promise<void> {
  const kinds = withRemoved ? [...KINDS, 'remove'] : KINDS;
  for (const location of locations) {
    const sidecars: string[] = [];
    await readPart(job, location, kinds, (actions) => {
      for (const { sidecar } of actions) if (sidecar) sidecars.push(baseName(decodePath(sidecar.path)));
      take(actions);
    });
    for (const name of sidecars)
      await readPart(job, inside(parentOf(location), '_sidecars', name), kinds, take);
  }
}

async function readPart(
  job: Job,
  location: string,
  kinds: readonly string[],
  take: (actions: readonly Action[]) => void,
): Promise<void> {
  if (location.endsWith('.json')) {
    const content = await job.storage.read(location);
    if (!content) throw new HeadpondError('corrupt', `${location} is missing.`);
    return take(parseActions(content.toString(), location));
  }

  const source = `read_parquet(${fileList(await job.storage.localPaths([location]))}, hive_partitioning = false)`;
  const stored = await job.duck.describe(`FROM ${source}`);
  const columns = stored.filter(({ name }) => kinds.includes(name));
  const cases = columns.map(({ name, type }) => {
    const body = name === 'add' ? withJsonStatistics(ident(name), type) : ident(name);
    return `WHEN ${ident(name)} IS NOT NULL THEN CAST(to_json({${name}: ${body}}) AS VARCHAR)`;
  });
  if (cases.length === 0) {
    if (stored.some(({ name }) => name === 'remove')) return;
    throw new HeadpondError('corrupt', `${location} holds no actions.`);
  }
  const query = `SELECT file_row_number + 1, CASE ${cases.join(' ')} END FROM ${source}
    WHERE ${columns.map(({ name }) => `${ident(name)} IS NOT NULL`).join(' OR ')}`;
  await streamColumns(job.duck, query, ([entries = [], lines = []]) =>
    take(lines.map((line, i) => parseAction(line as string, location, Number(entries[i])))),
  );
}

/** A checkpoint may hold statistics only as `stats_parsed`. */
function withJsonStatistics(add: string, type: DataType): string {
  if (type.kind !== 'struct') return add;
  const plain = type.fields.filter(({ name }) => name !== 'stats' && !name.endsWith('_parsed'));
  const statistics = type.fields.flatMap((f) => {
    const value = member(add, f.name);
    if (f.name === 'stats_parsed')
      return [`CAST(to_json(${reshape(value, f.type, f.type, jsonBound)}) AS VARCHAR)`];
    return f.name === 'stats' ? [value] : [];
  });
  const members = plain.map(({ name }) => `${ident(name)} := ${member(add, name)}`);
  return `struct_pack(${members.join(', ')}, stats := coalesce(${[...statistics, 'NULL'].join(', ')}))`;
}

function jsonBound(sql: string, { kind }: DataType): string {
  if (kind === 'decimal') return `CAST(${sql} AS VARCHAR)`;
  if (kind === 'float' || kind === 'double')
    return `CASE WHEN isfinite(${sql}) THEN CAST(${sql} AS DOUBLE) END`;
  if (kind === 'timestamp') return `strftime(make_timestamp(epoch_us(${sql})), '%Y-%m-%dT%H:%M:%S.%fZ')`;
  // Without the table's schema, INT96 cannot be told from a timestamp that has no zone.
  return kind === 'timestamp_ntz' || kind === 'binary' ? 'NULL' : sql;
}
