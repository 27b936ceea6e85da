import { unsupported } from '../../../core/errors.ts';
import type { ChangeSet, Overwrite } from '../../../table/change-set.ts';
import type { Job } from '../../../table/job.ts';
import { setting } from '../config/settings.ts';
import type { TableConfig } from '../config/table-config.ts';

/** What an INSERT does: what the settings ask, or else as Hudi 1.0, which upserts when there is an ordering field. */
export function insertOperation(
  job: Job,
  config: TableConfig,
): 'upsert' | 'insert' | 'bulk_insert' | 'delete' {
  const asked = setting(job, config, 'operation');
  if (asked === 'delete_partition')
    throw unsupported('The write operation delete_partition', { hint: 'Use TRUNCATE TABLE … PARTITION.' });
  if (asked === 'insert_overwrite' || asked === 'insert_overwrite_table') return 'insert';
  if (asked) return asked === 'upsert' && config.key.length === 0 ? 'insert' : asked;
  if (setting(job, config, 'bulkInsert')) return 'bulk_insert';
  const mode = setting(job, config, 'insertMode');
  const policy =
    setting(job, config, 'duplicatePolicy') ?? (setting(job, config, 'dropDuplicates') ? 'drop' : 'none');
  if (config.key.length === 0 || policy !== 'none' || (mode && mode !== 'upsert')) return 'insert';
  return mode === 'upsert' || config.ordering.length > 0 || config.merge.deleteMarker ? 'upsert' : 'insert';
}

export function duplicatePolicy(job: Job, config: TableConfig): 'drop' | 'fail' | undefined {
  if (config.key.length === 0) return undefined;
  const policy = setting(job, config, 'duplicatePolicy');
  if (policy) return policy === 'none' ? undefined : policy;
  if (setting(job, config, 'insertMode') === 'strict') return 'fail';
  return setting(job, config, 'dropDuplicates') ? 'drop' : undefined;
}

/** What a write replaces, which a setting can ask for as well as the statement. */
export function overwriteOf(job: Job, config: TableConfig, changes: ChangeSet): Overwrite | undefined {
  if (changes.overwrite || changes.operation !== 'insert' || changes.semantics === 'exact')
    return changes.overwrite;
  const asked = setting(job, config, 'operation');
  if (asked === 'insert_overwrite_table') return { scope: 'table' };
  return asked === 'insert_overwrite' ? { scope: 'written-partitions' } : undefined;
}
