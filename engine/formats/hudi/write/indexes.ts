import { unsupported } from '../../../core/errors.ts';
import type { Job } from '../../../table/job.ts';
import { setting } from '../config/settings.ts';
import type { TableConfig } from '../config/table-config.ts';
import type { FileSlice } from '../slices/slices.ts';

/** What the table's index type means for a write. Headpond finds keys by scanning, whichever it is. */
export interface IndexBehaviour {
  /** Whether a key is one row across all partitions. */
  readonly isGlobal: boolean;
  /** Whether that row follows its partition value, or stays where it is. */
  readonly movesRows: boolean;
  readonly needsBloomFilters: boolean;
}

export function indexBehaviour(job: Job, config: TableConfig): IndexBehaviour {
  const type = setting(job, config, 'index') ?? 'SIMPLE';
  const moves = {
    GLOBAL_SIMPLE: 'simpleIndexMoves',
    GLOBAL_BLOOM: 'bloomIndexMoves',
    RECORD_INDEX: 'recordIndexMoves',
    GLOBAL_RECORD_LEVEL_INDEX: 'recordIndexMoves',
  } as const;
  const flag = type in moves ? moves[type as keyof typeof moves] : undefined;
  return {
    isGlobal: flag !== undefined,
    movesRows: flag !== undefined && setting(job, config, flag),
    needsBloomFilters: type.endsWith('BLOOM'),
  };
}

/** `hoodie.properties` need not name the index, but a bucket's number opens its file id. */
export function refuseBuckets(slices: readonly FileSlice[]): void {
  if (slices.length > 0 && slices.every(({ fileId }) => /^0000\d{4}-/.test(fileId))) {
    throw unsupported("Writing a table that uses Hudi's bucket index");
  }
}
