import {
  Glue,
  paginateGetTables,
  type StorageDescriptor,
  type Table,
  type TableInput,
} from '@aws-sdk/client-glue';
import { HeadpondError } from '../../core/errors.ts';
import type { EntryName } from '../../state/catalog.ts';
import type { Remote } from '../../storage/remote.ts';
import { awsConfig } from '../../storage/s3/aws.ts';
import { explainS3Error } from '../../storage/s3/errors.ts';
import type { Definition, HiveColumn } from './definition.ts';

const PARTITIONS_A_CALL = 100;

/** Creates or updates a table, and its database if that is missing. A name that points elsewhere is refused. */
export function register(
  remote: Remote,
  { database, name }: EntryName,
  definition: Definition,
): Promise<void> {
  const { location, parameters, partitionKeys, partitions } = definition;
  const TableInput: TableInput = {
    Name: name,
    TableType: 'EXTERNAL_TABLE',
    Parameters: { EXTERNAL: 'TRUE', ...parameters },
    PartitionKeys: glueColumns(partitionKeys),
    StorageDescriptor: descriptorOf(definition, location),
  };

  return withGlue(remote, async (glue) => {
    await glue.createDatabase({ DatabaseInput: { Name: database } }).catch(unless('AlreadyExistsException'));
    const found = (
      await glue.getTable({ DatabaseName: database, Name: name }).catch(unless('EntityNotFoundException'))
    )?.Table;
    if (found && locationOf(found) !== location) {
      throw new HeadpondError(
        'already-exists',
        `Glue's ${database}.${name} is already a table at ${locationOf(found)}.`,
        {
          hint: 'Choose another name, or drop that one in Athena.',
        },
      );
    }
    const input = {
      DatabaseName: database,
      TableInput: { ...TableInput, Parameters: { ...found?.Parameters, ...TableInput.Parameters } },
    };
    await (found ? glue.updateTable(input) : glue.createTable(input));

    for (let from = 0; from < partitions.length; from += PARTITIONS_A_CALL) {
      const PartitionInputList = partitions.slice(from, from + PARTITIONS_A_CALL).map((partition) => ({
        Values: [...partition.values],
        StorageDescriptor: descriptorOf(definition, partition.location),
      }));
      const { Errors = [] } = await glue.batchCreatePartition({
        DatabaseName: database,
        TableName: name,
        PartitionInputList,
      });
      const failed = Errors.find(({ ErrorDetail }) => ErrorDetail?.ErrorCode !== 'AlreadyExistsException');
      if (failed) {
        throw new HeadpondError(
          'storage',
          `Glue refused the partition ${failed.PartitionValues?.join('/')}: ${failed.ErrorDetail?.ErrorMessage}`,
        );
      }
    }
  });
}

export function listTables(
  remote: Remote,
  database: string,
): Promise<{ name: string; location: string | undefined }[]> {
  return withGlue(remote, async (client) => {
    const tables: Table[] = [];
    for await (const page of paginateGetTables({ client }, { DatabaseName: database }))
      tables.push(...(page.TableList ?? []));
    return tables.map((table) => ({ name: table.Name ?? '', location: locationOf(table) }));
  });
}

/** Spark gives a Delta table a placeholder location, and puts the real one in `path`. */
function locationOf({ StorageDescriptor: descriptor }: Table): string | undefined {
  const location = descriptor?.SerdeInfo?.Parameters?.path ?? descriptor?.Location;
  return location?.replace(/^s3[an]:/, 's3:').replace(/\/+$/, '') || undefined;
}

function descriptorOf({ columns, hive, location: root }: Definition, location: string): StorageDescriptor {
  return {
    Location: `${location}/`,
    Columns: glueColumns(columns),
    InputFormat: hive?.input,
    OutputFormat: hive?.output,
    SerdeInfo: { SerializationLibrary: hive?.serde, Parameters: { path: root } },
  };
}

function glueColumns(columns: readonly HiveColumn[]) {
  return columns.map(({ name, type }) => ({ Name: name, Type: type }));
}

function unless(expected: string): (error: Error) => undefined {
  return (error) => {
    if (error.name !== expected) throw error;
  };
}

async function withGlue<T>(remote: Remote, work: (glue: Glue) => Promise<T>): Promise<T> {
  const glue = new Glue({ ...(await awsConfig(remote)), endpoint: remote.glueEndpoint });
  try {
    return await work(glue);
  } catch (error) {
    throw explainS3Error('Glue', error);
  } finally {
    glue.destroy();
  }
}
