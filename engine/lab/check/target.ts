import { findTable, isFormatName, pathOf } from '../../sql/tables.ts';
import type { Properties, TableFormat } from '../../table/format.ts';
import type { Experiment } from '../preview/experiment.ts';

/** The table as it is, or else as the rule would create it. */
export interface Target {
  readonly format: TableFormat;
  readonly exists: boolean;
  readonly partitionBy: readonly string[];
  readonly properties: Properties;
}

export async function targetOf({ context, apply }: Experiment): Promise<Target | undefined> {
  const table = await findTable(context, apply.target);
  if (table) {
    const { partitionBy, properties } = await table.format.open(context.job, table.location);
    return { format: table.format, exists: true, partitionBy, properties };
  }
  const format = apply.using?.format.name ?? pathOf(context, apply.target)?.format;
  if (!isFormatName(format)) return undefined;
  return {
    format: context.engine.formats[format],
    exists: false,
    partitionBy: apply.using?.partitionBy.map(({ name }) => name) ?? [],
    properties: apply.using?.properties ?? {},
  };
}
