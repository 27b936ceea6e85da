import { columnList } from '../../../duck/quote.ts';
import type { Relation } from '../../../duck/relation.ts';
import { ADDRESS } from '../../../table/change-set.ts';
import type { ScanOptions } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { META_COLUMNS } from '../avro/schema.ts';
import { slicesOf, type TableState } from '../state.ts';
import { addressOf } from './address.ts';
import { mergedRecords } from './merge.ts';
import { pruneSlices } from './prune.ts';
import { numbered } from './records.ts';

export interface HudiScanOptions extends ScanOptions {
  /** Base files only. */
  readonly readOptimized?: boolean;
}

export async function scan(job: Job, state: TableState, options: HudiScanOptions = {}): Promise<Relation> {
  const groups = options.groups && new Set(options.groups);
  const wanted = numbered(await slicesOf(job, state))
    .filter(({ id }) => !groups || groups.has(id))
    .map((slice) => (options.readOptimized ? { ...slice, logs: [] } : slice));
  const slices = await pruneSlices(job, state, wanted, options);
  const schema = [...META_COLUMNS, ...state.schema];
  const address = options.addresses ? `, ${addressOf(state.config, state.schema)} AS ${ADDRESS}` : '';
  const records = await mergedRecords(job, { state, schema: state.schema, slices });
  return { sql: `SELECT ${columnList(schema)}${address} FROM (${records})`, schema };
}
