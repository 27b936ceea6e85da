import { required } from '../../core/errors.ts';
import { findField } from '../../core/schema.ts';
import { field } from '../../core/types.ts';
import { ident, text } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { member } from '../../duck/reshape.ts';
import { diffSnapshots, rowKey } from '../../table/diff.ts';
import type { Snapshot } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { pathsOf } from '../column-paths.ts';
import { isWider } from '../target-columns.ts';

/** Each name that a renamed column has had, with the one that it has now. */
export type FormerNames = Readonly<Record<string, string>>;

/**
 * A streamed table's rows, each with its `_hp_x_op`. A renamed column comes under its former names too, so that the
 * pipeline's query and its target's readers still find it.
 */
export async function streamedTable(
  job: Job,
  from: Snapshot | undefined,
  to: Snapshot,
  known: FormerNames = {},
) {
  const before = from?.schema ?? [];
  const renamed = (await from?.schemaNamedAs(job, to)) ?? [];
  const nameNow = (name: string) => renamed[before.findIndex((column) => column.name === name)]?.name ?? name;
  const formerNames: FormerNames = Object.fromEntries(
    [...Object.entries(known), ...before.map(({ name }) => [name, name] as const)]
      .map(([former, name]) => [former, nameNow(name)] as const)
      .filter(([former, name]) => !findField(to.schema, former) && findField(to.schema, name)),
  );
  const aliases = Object.entries(formerNames).map(([former, name]) =>
    field(former, required(findField(to.schema, name), 'the renamed column').type),
  );
  const schema = [...to.schema, ...aliases];
  const select = (op: string, valueOf: (name: string) => string) => {
    const columns = schema.map(
      ({ name }) => `${valueOf(findField(aliases, name) ? `${formerNames[name]}` : name)} AS ${ident(name)}`,
    );
    return `SELECT ${columns.join(', ')}, ${op} AS _hp_x_op`;
  };
  const inStruct = (op: string, struct: string) => select(op, (name) => member(struct, name));
  const kept = new Set(pathsOf(schema).map((path) => path.join('.').toLowerCase()));

  return {
    schema,
    formerNames,
    /** Whether rows that no commit touched read differently now, since a name is gone or means another column, or a type narrowed. */
    hasLostColumns:
      before.some(({ name, type }) => isWider(type, findField(to.schema, nameNow(name))?.type ?? type)) ||
      pathsOf(before).some((path) => !kept.has(path.join('.').toLowerCase())) ||
      before.some(({ name }) => nameNow(name) !== name && findField(to.schema, name)),

    scan: async (op: string, keys?: Relation) => {
      const isPrunable = keys?.schema.every(({ name }) => findField(to.schema, name));
      return `${select(text(op), ident)} FROM (${(await to.scan(job, { keys: isPrunable ? keys : undefined })).sql})`;
    },

    /** All the rows of `from`, under the later names. */
    async earlier(): Promise<string> {
      const emptied = { ...to, fileGroups: () => Promise.resolve([]) };
      const { sql } = await diffSnapshots(job, from, emptied, []);
      return `FROM ${(await job.duck.table(`${inStruct("'u'", '"before"')} FROM (${sql})`)).name}`;
    },

    /** Deletes come first among the `events`, so that in a table with no key a row's new state follows its old one. */
    async changes() {
      const diff = await job.duck.table((await diffSnapshots(job, from, to, await rowKey(job, to))).sql);
      const { updates, deletes } = await job.duck.row<Record<'updates' | 'deletes', bigint>>(
        `SELECT count(*) FILTER (change = 'update') AS updates, count(*) FILTER (change = 'delete') AS deletes FROM ${diff.name}`,
      );
      const op = 'left(change, 1)';
      const latest = `SELECT change, coalesce("after", "before") AS latest FROM ${diff.name}`;
      return {
        events: `${inStruct(op, 'latest')} FROM (${latest}) ORDER BY change <> 'delete'`,
        replaced:
          updates + deletes > 0n
            ? `${inStruct(op, '"before"')} FROM ${diff.name} WHERE change <> 'insert'`
            : undefined,
        hasUpdates: updates > 0n,
      };
    },
  };
}
