import { randomUUID } from 'node:crypto';
import type { TableDefinition } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { listLog, newestVersion } from '../log/listing.ts';
import type { DeltaLog } from '../log/log.ts';
import { asNewColumns } from '../metadata/evolve.ts';
import { checkedProperties } from '../metadata/properties.ts';
import { revise } from '../metadata/revise.ts';
import { formatSchema } from '../metadata/schema-json.ts';
import { defaultProperties } from '../settings.ts';
import { compileConstraints, type CompileExpression } from './constraints.ts';
import { Transaction } from './transaction.ts';

export async function exists(job: Job, location: string): Promise<boolean> {
  return newestVersion(await listLog(job.storage, location)) !== undefined;
}

export async function create(
  job: Job,
  log: DeltaLog,
  table: TableDefinition,
  compile: CompileExpression,
): Promise<boolean> {
  // Version 0 may have been cleaned up, so winning its name proves nothing.
  if (await exists(job, log.location)) return false;
  const blank = {
    protocol: { minReaderVersion: 1, minWriterVersion: 2 },
    metadata: {
      id: randomUUID(),
      format: { provider: 'parquet', options: {} },
      schemaString: formatSchema([]),
      partitionColumns: [],
      configuration: {},
      createdTime: job.now(),
    },
  };
  const definition = revise(blank, {
    schema: asNewColumns(table.schema),
    partitionBy: table.partitionBy,
    configuration: { ...checkedProperties(defaultProperties(job)), ...checkedProperties(table.properties) },
    description: table.comment,
  });
  const { partitionColumns, configuration, description } = definition.metadata;
  if (table.schema.length > 0) await compileConstraints(job, definition.metadata, compile);
  const { status } = await new Transaction(job, log, undefined).commit({
    operation: 'CREATE TABLE',
    parameters: {
      partitionBy: JSON.stringify(partitionColumns),
      properties: JSON.stringify(configuration),
      ...(description !== undefined && { description }),
    },
    definition,
    isBlindAppend: true,
  });
  return status === 'committed';
}
