import type { Job } from '../../../table/job.ts';
import { setting } from '../config/settings.ts';
import type { TableConfig } from '../config/table-config.ts';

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
