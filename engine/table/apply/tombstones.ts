import { findField, requireField } from '../../core/schema.ts';
import { field, type Schema, VOID } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import { emptyRelation, type Relation } from '../../duck/relation.ts';
import type { Snapshot, TableRef } from '../format.ts';
import type { Job } from '../job.ts';
import { readSidecar, type RuleState } from '../sidecar.ts';
import { write } from '../write.ts';
import { END_AT, SEQUENCE, START_AT } from './layout.ts';
import { readMemory, readTruncate, writeMemory } from './memory.ts';

/** The tombstones in force: key columns, then the sequence. A truncate's has a null key. */
export async function tombstonesOf(job: Job, snapshot: Snapshot): Promise<Relation> {
  const { rule } = await readSidecar(job, snapshot);
  if (!rule) return emptyRelation([field(SEQUENCE, VOID)]);
  const { schema, inForce } = await recall(job, snapshot, rule);
  return { sql: `SELECT ${columnList(schema)} FROM (${inForce}) ORDER BY ALL NULLS FIRST`, schema };
}

/** Forgets tombstones, so that older events can bring their rows back. `where` gives SQL over `tombstonesOf`. */
export async function expireTombstones(
  job: Job,
  table: TableRef,
  where: (schema: Schema) => Promise<string>,
): Promise<number> {
  let expired = 0;
  await write(job, table, async (snapshot) => {
    expired = 0;
    const sidecar = await readSidecar(job, snapshot);
    const { rule } = sidecar;
    if (!rule) return undefined;
    const { schema, memory, inForce, identity } = await recall(job, snapshot, rule);
    const gone = await job.duck.table(`SELECT _hp_entry.* FROM (${inForce}) WHERE ${await where(schema)}`);
    expired = gone.count;
    if (expired === 0) return undefined;

    const kept = await job.duck.table(`FROM (${memory}) ANTI JOIN ${gone.name} USING (${identity}, kind)`);
    const { truncates } = await job.duck.row<{ truncates: boolean }>(
      `SELECT bool_or(k0 IS NULL) AS truncates FROM ${gone.name}`,
    );
    return {
      changes: { operation: 'apply-changes', semantics: 'exact', schema: snapshot.schema },
      sidecar: async () => ({
        ...sidecar,
        rule: {
          ...rule,
          memory: kept.count > 0 ? [await writeMemory(job, snapshot, `FROM ${kept.name}`)] : [],
          truncate: truncates ? undefined : rule.truncate,
        },
      }),
    };
  });
  return expired;
}

async function recall(job: Job, snapshot: Snapshot, rule: RuleState) {
  const key = rule.key.map((name) => requireField(snapshot.schema, name));
  const history = rule.home === 'history';
  const columns = snapshot.schema.filter(({ name }) => name !== START_AT && name !== END_AT);
  const memory = await readMemory(job, snapshot, rule.memory, {
    key,
    sequence: rule.sequence,
    columns: history ? columns : undefined,
  });

  const sequence = rule.sequence.map(({ name, type }, i) => {
    const fallback = rule.sequence.length === 1 ? SEQUENCE : `${SEQUENCE}_${i + 1}`;
    return field(/^\w+$/.test(name) && !findField(key, name) ? name : fallback, type);
  });
  const schema = [...key, ...sequence];
  const parts = [...key.map((_, i) => `k${i}`), ...sequence.map((_, i) => `s${i}`)];
  const keyParts = parts.slice(0, key.length);

  // A live row overrides its key's tombstone, unless the two were folded together.
  const live = `SELECT ${key.map(({ name }, i) => `${ident(name)} AS k${i}`).join(', ')} FROM (${(await snapshot.scan(job)).sql})
    EXCEPT SELECT ${keyParts.join(', ')} FROM (${memory}) WHERE kind = 'fragment'`;
  const entries = [
    `FROM (${memory}) ${history ? '' : `ANTI JOIN (${live}) USING (${keyParts.join(', ')})`} WHERE kind = 'tombstone'`,
    ...(rule.truncate ? [await readTruncate(job, snapshot, rule.truncate, rule.sequence)] : []),
  ];
  const named = schema.map(({ name }, i) => `_hp_entry.${parts[i]} AS ${ident(name)}`);
  const inForce = `SELECT ${named.join(', ')}, _hp_entry FROM (${entries.map((sql) => `(${sql})`).join(' UNION ALL BY NAME ')}) _hp_entry`;
  return { schema, memory, inForce, identity: parts.join(', ') };
}
