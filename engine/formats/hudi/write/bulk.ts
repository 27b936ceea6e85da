import { HeadpondError } from '../../../core/errors.ts';
import { raise } from '../../../duck/errors.ts';
import { text } from '../../../duck/quote.ts';
import type { ChangeSet } from '../../../table/change-set.ts';
import { setting } from '../config/settings.ts';
import { isBlankKey, keyParts } from '../keys/record-key.ts';
import { isDelete } from '../read/records.ts';
import { castColumns, faultsOf, keyOf, type Writing } from './batch.ts';
import { canCollide } from './collisions.ts';
import type { DataFiles } from './data-files.ts';
import { indexBehaviour } from './indexes.ts';
import { duplicatePolicy, insertOperation } from './operation.ts';
import { STAND_IN } from './parquet-file.ts';

/** A streamed file ends only between row groups, which is too coarse for a lower limit. */
const MIN_FILE_BYTES = 16 * 2 ** 20;
const FAULT = 'A row lacks a value that Hudi needs.';

/**
 * Streams an insert into new file groups, where no row depends on another or on the table. Resolves to
 * Hudi's name for the write, or to undefined, with nothing written, where the rows must be held and placed.
 */
export async function streamInserts(
  writing: Writing,
  changes: ChangeSet,
  files: DataFiles,
): Promise<string | undefined> {
  const { state, schema } = writing;
  const { config } = state;
  const operation = streamedOperation(writing, changes);
  if (!operation || !changes.appends) return undefined;

  const blankKey = config.key.length > 0 ? isBlankKey(keyParts(config, schema)) : 'false';
  const isFaulty = faultsOf(writing, true, { live: 'true', blankKey }).map(({ when }) => when);
  const rows = `FROM (SELECT ${castColumns(schema)} FROM (${changes.appends.sql}))
    WHERE CASE WHEN ${isFaulty.join(' OR ')} THEN ${raise('bad-data', text(FAULT))} ELSE true END`;
  try {
    await files.writeNew(rows, await keyOf(writing, STAND_IN));
    return operation;
  } catch (error) {
    // Only held rows have numbers, by which to name the faulty one.
    if (!(error instanceof HeadpondError) || error.message !== FAULT) throw error;
    await files.remove();
    return undefined;
  }
}

function streamedOperation({ job, state: { config }, schema, slices }: Writing, changes: ChangeSet) {
  if (changes.edits || changes.operation !== 'insert' || changes.semantics !== 'native') return undefined;
  const operation = insertOperation(job, config);
  const streams =
    (operation === 'bulk_insert' || (operation === 'insert' && slices.length === 0)) &&
    config.populatesMetaFields &&
    isDelete(config, schema) === 'false' &&
    !canCollide(config, schema) &&
    !duplicatePolicy(job, config) &&
    !setting(job, config, 'combineBeforeInsert') &&
    !indexBehaviour(job, config).needsBloomFilters &&
    setting(job, config, 'maxFileBytes') >= MIN_FILE_BYTES &&
    setting(job, config, 'compression') !== 'zstd';
  return streams ? operation.toUpperCase() : undefined;
}
