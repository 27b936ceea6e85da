import { repeatedText } from '../../../codecs/parquet/fill.ts';
import type { Filling } from '../../../codecs/parquet/recode.ts';
import { required } from '../../../core/errors.ts';
import { findField } from '../../../core/schema.ts';
import { ident, text } from '../../../duck/quote.ts';
import type { Job } from '../../../table/job.ts';
import { fieldValue } from '../columns.ts';
import { isTimeBased, partitionFolder } from '../keys/partition.ts';
import type { TableState } from '../state.ts';
import { requireUsableFolders } from './folders.ts';
import { type FileKind, keyColumn } from './parquet-file.ts';

/**
 * How a `FileWriter` tells a load's partitions apart. A text column takes part by its value, so that its folder's
 * name is escaped once for each partition, and its chunks can be filled in.
 */
export function newPartitions(job: Job, state: TableState, kind: FileKind) {
  const { config, schema } = kind;
  const parts = config.partitionBy.map((name) => {
    const column = findField(schema, name);
    const isPlain =
      column?.type.kind === 'string' && !isTimeBased(config, name) && column.name !== keyColumn(kind);
    return { value: fieldValue(schema, name), column: isPlain ? column.name : undefined };
  });
  const folders = new Map<string, string>();
  return {
    /** SQL for a row's partition values. */
    values: parts.map(({ value, column }) => (column ? ident(column) : partitionFolder(config, value))),
    /** The columns that `fillings` gives. */
    filled: parts.flatMap(({ column }) => column ?? []),

    /** Works out and checks the partitions' folders, before any is asked for. */
    async name(partitions: readonly string[]): Promise<void> {
      const steps = parts.map(({ value, column }, i) =>
        column ? partitionFolder(config, { ...value, sql: `v[${i + 1}]` }) : `v[${i + 1}]`,
      );
      const found = await job.duck.rows<{ folder: string }>(`SELECT ${steps.join(` || '/' || `)} AS folder
        FROM (SELECT unnest(from_json(${text(`[${partitions.join()}]`)}, '[["VARCHAR"]]')) AS v)`);
      found.forEach(({ folder }, i) => folders.set(required(partitions[i], 'a partition'), folder));
      await requireUsableFolders(job, state, [...folders.values()]);
    },

    folderOf: (partition: string) => (parts.length > 0 ? required(folders.get(partition), 'a folder') : ''),

    fillings(partition: string): [string, Filling][] {
      const values = JSON.parse(partition) as (string | null)[];
      return parts.flatMap(({ column }, i) => (column ? [[column, repeatedText(values[i] ?? null)]] : []));
    },
  };
}
