import { HeadpondError } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import { LOGS_GENERATED, logsColumns, type Table } from './catalog.ts';
import { type Connection, pgName } from './server.ts';

/** The first version that publishes a partitioned table as one. */
const OLDEST_VERSION = 130_000;

/** What keeps a server or a table from being captured. */
export interface Problem {
  readonly message: string;
  /** SQL for PostgreSQL that mends it. */
  readonly fix?: string;
  /** What else to do. */
  readonly advice?: string;
}

export interface Facts {
  readonly version: number;
  readonly user: string;
  readonly walLevel: string;
  readonly isStandby: boolean;
  readonly mayReplicate: boolean;
  readonly mayPublish: boolean;
  readonly slots: number;
  readonly mostSlots: number;
  /** Nothing caps the log that a slot holds back. */
  readonly isUnbounded: boolean;
}

export function factsOf(connection: Connection, signal?: AbortSignal): Promise<Facts> {
  return connection.row(
    `SELECT current_setting('server_version_num')::int AS version, quote_ident(current_user) AS user,
      current_setting('wal_level') AS "walLevel", pg_is_in_recovery() AS "isStandby",
      rolsuper OR rolreplication OR EXISTS (
        SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'USAGE')) AS "mayReplicate",
      has_database_privilege(current_database(), 'CREATE') AS "mayPublish",
      (SELECT count(*)::int FROM pg_replication_slots) AS slots,
      current_setting('max_replication_slots')::int AS "mostSlots",
      current_setting('max_slot_wal_keep_size', true) IS NOT DISTINCT FROM '-1' AS "isUnbounded"
    FROM pg_roles WHERE rolname = current_user`,
    signal,
  );
}

/** What stands in the way of a new slot. `publishes` is false where the publication is the user's own. */
export function serverProblems(facts: Facts, database: string, publishes: boolean): Problem[] {
  const restart = 'Then restart the server.';
  return [
    facts.version < OLDEST_VERSION && { message: 'Capture needs PostgreSQL 13 or later.' },
    facts.isStandby && { message: 'The server is a standby.', advice: 'Connect to its primary.' },
    facts.walLevel !== 'logical' && {
      message: `The server's wal_level is ${facts.walLevel}, so its log does not hold the rows.`,
      fix: 'ALTER SYSTEM SET wal_level = logical;',
      advice: restart,
    },
    !facts.mayReplicate && {
      message: `The role ${facts.user} may not read the log.`,
      fix: `ALTER ROLE ${facts.user} REPLICATION;`,
    },
    publishes &&
      !facts.mayPublish && {
        message: `The role ${facts.user} may not create a publication.`,
        fix: `GRANT CREATE ON DATABASE ${pgName(database)} TO ${facts.user};`,
      },
    facts.slots + 2 > facts.mostSlots && {
      message: `The server has ${facts.mostSlots - facts.slots} replication slots free, and capture needs one for the log and one while it copies.`,
      fix: `ALTER SYSTEM SET max_replication_slots = ${facts.slots + 4};`,
      advice: restart,
    },
  ].filter((problem) => problem !== false);
}

/** Why PostgreSQL would refuse to update or delete the table's rows once it is published, if it would. */
export function harmOfPublishing(
  { name, leaves, generated }: Table,
  { version }: Facts,
): Problem | undefined {
  const harm = 'so publishing it would make its own updates and deletes fail';
  if (leaves.some(({ identity }) => identity.length === 0)) {
    return {
      message: `${name} has no replica identity, ${harm}.`,
      fix: fullIdentity(leaves),
      advice: 'A primary key does as well, and logs less.',
    };
  }
  const unpublished = generated.find((column) =>
    leaves.some(({ identity }) => identity === 'full' || identity.includes(column)),
  );
  if (version < LOGS_GENERATED || unpublished === undefined) return undefined;
  return {
    message: `The replica identity of ${name} has the generated column ${unpublished}, ${harm}.`,
    advice: 'Make a primary key without it the replica identity.',
  };
}

function fullIdentity(leaves: Table['leaves']): string {
  return leaves
    .filter(({ identity }) => identity !== 'full')
    .map(({ name }) => `ALTER TABLE ${name} REPLICA IDENTITY FULL;`)
    .join(' ');
}

/** `publication` names the user's own, if there is one. */
export function tableProblem(table: Table, facts: Facts, publication?: string): Problem | undefined {
  const { name, leaves, columns, key } = table;
  const { user } = facts;
  if (!'rp'.includes(table.kind))
    return {
      message: `${name} is not an ordinary table, so the log does not have its rows.`,
      advice: 'Read it without STREAM.',
    };
  if (table.partitionOf)
    return { message: `${name} is a partition.`, advice: `Capture ${table.partitionOf}, which includes it.` };
  const unlogged = leaves.find(({ isLogged }) => !isLogged);
  if (unlogged)
    return {
      message: `The changes to ${unlogged.name} are not logged.`,
      fix: `ALTER TABLE ${unlogged.name} SET LOGGED;`,
    };
  const harm = harmOfPublishing(table, facts);
  if (harm) return harm;
  if (key.length > 0 ? !logsColumns(leaves, key) : fullIdentity(leaves))
    return {
      message: `The log does not give the key (${key.join(', ')}) of a row that leaves ${name}.`,
      fix: fullIdentity(leaves),
    };
  const generated = key.find((part) => table.generated.includes(part));
  if (generated)
    return { message: `The key of ${name} has the generated column ${generated}, which the log leaves out.` };
  if (columns.length === 0) return { message: `${name} has no columns.` };
  const repeated = columns.find(
    (column, i) => columns.findIndex((other) => sameName(other.name, column.name)) < i,
  );
  if (repeated)
    return { message: `Two columns of ${name} would both be named ${repeated.name}.`, advice: 'Rename one.' };
  const internal = columns.find((column) => /^_hp_/i.test(column.name));
  if (internal)
    return {
      message: `${name} has a column ${internal.name}, and Headpond keeps names that start with _hp_ for itself.`,
      advice: 'Rename the column.',
    };
  if (!table.isReadable)
    return { message: `The role ${user} may not read ${name}.`, fix: `GRANT SELECT ON ${name} TO ${user};` };
  if (table.hidesRows)
    return {
      message: `Row security hides rows of ${name} from the copy, but not from the log.`,
      fix: `ALTER ROLE ${user} BYPASSRLS;`,
    };
  if (table.isFiltered)
    return {
      message: `The publication leaves out rows or columns of ${name}.`,
      advice: 'Publish the whole table.',
    };
  if (table.membership !== null) return undefined;
  if (publication !== undefined)
    return {
      message: `The publication ${publication} lacks ${name}.`,
      fix: `ALTER PUBLICATION ${pgName(publication)} ADD TABLE ONLY ${name};`,
    };
  if (table.isOwned) return undefined;
  return {
    message: `Only the owner of ${name} may publish it.`,
    fix: `CREATE PUBLICATION headpond FOR TABLE ONLY ${name} WITH (publish_via_partition_root);`,
    advice: 'Then give its name as the publication to read through.',
  };
}

export function remedyOf({ fix, advice }: Problem): string {
  return [fix && `In PostgreSQL, run: ${fix}`, advice].filter(Boolean).join(' ');
}

/** Names every problem at once, since mending one may take a restart. */
export function requireNoProblems(problems: readonly Problem[]): void {
  if (problems.length === 0) return;
  throw new HeadpondError('invalid', problems.map(({ message }) => message).join(' '), {
    hint: problems.map(remedyOf).filter(Boolean).join('\n') || undefined,
  });
}
