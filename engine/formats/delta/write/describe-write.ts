import type { ChangeSet } from '../../../table/change-set.ts';
import type { RowCounts } from '../../../table/format.ts';
import { storedRows } from '../files/statistics.ts';
import type { Action, Add } from '../log/actions.ts';
import type { Definition } from '../metadata/revise.ts';
import { definitionParameters } from './create.ts';
import type { Draft } from './transaction.ts';

/** A write's operation, parameters and metrics, under the names that Spark gives them. */
export function describeWrite(
  { operation, overwrite, parameters, redefine, appends }: ChangeSet,
  definition: Definition,
  { inserted, updated, deleted }: RowCounts,
  actions: readonly Action[],
): Pick<Draft, 'operation' | 'parameters' | 'metrics'> {
  const added = actions.flatMap(({ add }) => add ?? []);
  const written = added.filter(({ deletionVector }) => !deletionVector);
  const vectors = added.length - written.length;
  const removed = actions.filter(({ remove }) => remove).length - vectors;
  const changeFiles = actions.filter(({ cdc }) => cdc).length;
  const total = (measure: (file: Add) => number | undefined) =>
    written.reduce((sum, file) => sum + (measure(file) ?? 0), 0);
  const [rows, bytes] = [total(storedRows), total(({ size }) => size)];
  const copied = rows - inserted - updated;

  switch (operation) {
    case 'insert':
      return {
        operation: redefine ? `CREATE OR REPLACE TABLE${appends ? ' AS SELECT' : ''}` : 'WRITE',
        parameters: {
          mode: overwrite || deleted > 0 ? 'Overwrite' : 'Append',
          partitionBy: JSON.stringify(definition.metadata.partitionColumns),
          ...(redefine && definitionParameters(definition)),
          ...parameters,
        },
        metrics: {
          numFiles: written.length,
          numOutputRows: inserted,
          numOutputBytes: bytes,
          ...(deleted > 0 && { numRemovedFiles: removed, numDeletedRows: deleted, numCopiedRows: copied }),
        },
      };
    case 'merge':
    case 'apply-changes':
      return {
        operation: 'MERGE',
        parameters,
        metrics: {
          numTargetRowsInserted: inserted,
          numTargetRowsUpdated: updated,
          numTargetRowsDeleted: deleted,
          numTargetRowsCopied: copied,
          numOutputRows: rows,
          numTargetFilesAdded: written.length,
          numTargetFilesRemoved: removed,
          numTargetBytesAdded: bytes,
          numTargetDeletionVectorsAdded: vectors,
          numTargetChangeFilesAdded: changeFiles,
        },
      };
    default:
      return {
        operation: operation.toUpperCase(),
        parameters,
        metrics: {
          ...(operation === 'update' ? { numUpdatedRows: updated } : { numDeletedRows: deleted }),
          numCopiedRows: copied,
          numAddedFiles: written.length,
          numRemovedFiles: removed,
          numAddedBytes: bytes,
          numDeletionVectorsAdded: vectors,
          numAddedChangeFiles: changeFiles,
        },
      };
  }
}
