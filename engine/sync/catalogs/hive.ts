import { userInfo } from 'node:os';
import { HeadpondError, required } from '../../core/errors.ts';
import { parseUrl } from '../../core/url.ts';
import type { EntryName } from '../../state/catalog.ts';
import { isRemote } from '../../storage/location.ts';
import type { HiveAddress } from '../../storage/remote.ts';
import { explainS3Error } from '../../storage/s3/errors.ts';
import * as api from './hive-api.ts';
import { batchesOf, type Metastore, type Partition, unless } from './metastore.ts';
import { ProtocolError, ServerError, ThriftClient } from './thrift.ts';

const DEFAULT_PORT = 9083;
const PARTITIONS_AT_ONCE = 100;

interface Host {
  readonly host: string;
  readonly port: number;
}

export async function withHive<T>(
  server: HiveAddress,
  signal: AbortSignal,
  work: (metastore: Metastore) => Promise<T>,
): Promise<T> {
  const addresses = server.uri.split(',').map(addressOf);
  let client: ThriftClient | undefined;
  try {
    client = await firstToAnswer(addresses, signal);
    // As Hadoop's own clients do. The metastore then reaches the files as this user.
    const user = process.env.HADOOP_USER_NAME || userInfo().username;
    await client.call(api.setUser, { user, groups: [] });
    return await work(hiveMetastore(client, server, user));
  } catch (error) {
    throw explained(`the Hive metastore at ${server.uri}`, error);
  } finally {
    client?.close();
  }
}

function hiveMetastore(client: ThriftClient, { scheme = 's3a' }: HiveAddress, user: string): Metastore {
  const table = async (request: EntryName) =>
    (await client.call(api.getTable, { request }).catch(unless(api.MISSING)))?.table;
  const hasDatabase = (database: string) =>
    client.call(api.getDatabase, { database }).catch(unless(api.MISSING));
  const inBatches = ({ database, name }: EntryName, partitions: readonly Partition[]) =>
    batchesOf(
      partitions.map((partition) => ({ ...partition, database, table: name })),
      PARTITIONS_AT_ONCE,
    );

  return {
    title: 'Hive',
    spell: (location) =>
      isRemote(location) ? location.replace('s3', scheme) : `file:${location.replace(/^\/?/, '/')}`,
    table,

    async tables(database) {
      if (!(await hasDatabase(database)))
        throw new HeadpondError('not-found', `The Hive metastore has no database named ${database}.`);
      const tables = [];
      for (const name of (await client.call(api.getTableNames, { database })) ?? [])
        tables.push(await table({ database, name }));
      return tables.filter((found) => found !== undefined);
    },

    async createTable({ database }, made) {
      if (!(await hasDatabase(database))) {
        await client
          .call(api.createDatabase, { database: { name: database } })
          .catch(unless('AlreadyExistsException'));
      }
      await client.call(api.createTable, { table: { ...made, database, Owner: user } });
    },

    updateTable: (name, changed) => client.call(api.alterTable, { ...name, table: changed }),

    async partitions(name) {
      const all = (await client.call(api.getPartitionNames, { ...name, most: -1 })) ?? [];
      const partitions: Partition[] = [];
      for (const names of batchesOf(all, PARTITIONS_AT_ONCE))
        partitions.push(...((await client.call(api.getPartitions, { ...name, names })) ?? []));
      return partitions;
    },

    async addPartitions(name, added) {
      for (const partitions of inBatches(name, added)) {
        const request = { ...name, partitions, ifNotExists: true, needResult: false };
        await client.call(api.addPartitions, { request });
      }
    },

    async updatePartitions(name, changed) {
      for (const partitions of inBatches(name, changed))
        await client.call(api.alterPartitions, { ...name, partitions });
    },

    async dropPartitions(name, dropped) {
      for (const { Values: values = [] } of dropped)
        await client
          .call(api.dropPartition, { ...name, values, deleteData: false })
          .catch(unless(api.MISSING));
    },
  };
}

async function firstToAnswer([first, ...rest]: readonly Host[], signal: AbortSignal): Promise<ThriftClient> {
  const { host, port } = required(first, 'an address');
  return ThriftClient.open(host, port, signal).catch((error: unknown) => {
    if (rest.length === 0) throw error;
    return firstToAnswer(rest, signal);
  });
}

function addressOf(typed: string): Host {
  const url = parseUrl(typed.trim());
  if (url?.protocol === 'thrift:' && url.hostname && url.username + url.password === '')
    return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || DEFAULT_PORT) };
  throw new HeadpondError('invalid', `${typed} is not the address of a Hive metastore.`, {
    hint: `Write thrift://host:${DEFAULT_PORT}, as in hive.metastore.uris.`,
  });
}

function explained(what: string, cause: unknown): HeadpondError {
  if (cause instanceof ServerError) {
    const hint = cause.message.includes('types incompatible')
      ? 'Hive compares columns by position. Set hive.metastore.disallow.incompatible.col.type.changes to false on the server, or drop the table there and register it again.'
      : undefined;
    return new HeadpondError('storage', `The call to ${what} failed: ${cause.message}`, { hint, cause });
  }
  if (!(cause instanceof ProtocolError)) return explainS3Error(what, cause);
  return new HeadpondError('storage', `Cannot use ${what}: it hung up, or did not answer in plain Thrift.`, {
    hint: `Check the port, which is usually ${DEFAULT_PORT}. Kerberos, TLS, and framed or HTTP transports are not supported.`,
    cause,
  });
}
