import { readFile } from 'node:fs/promises';
import { tableOf } from '../../engine/sql/tables.ts';
import { readSidecar } from '../../engine/table/sidecar.ts';
import { rowsOf, type Workspace } from './fixture.ts';

/** Tombstones follow from the rows and the bytes of the rule's files, so each such pair is queried once. */
const tombstonesSeen = new Map<string, string[]>();

/** All that a commit changes at once. Undefined when there is no such table. */
export async function observe(workspace: Workspace, name: string) {
  const { engine, session, sql, tuples } = workspace;
  const entry = engine.catalog.entry({ database: 'default', name });
  if (entry?.kind !== 'table') return undefined;
  const rows = await rowsOf(workspace, name);

  const remembered = await session.withContext('', async (context) => {
    const { format, location } = tableOf(context, entry);
    const snapshot = await format.open(context.job, location);
    const { rule } = await readSidecar(context.job, snapshot);
    const files = [...(rule?.memory ?? []), ...(rule?.truncate ? [rule.truncate] : [])];
    const memory = await Promise.all(
      files.map((file) => readFile(`${snapshot.sidecarFolder}/${file}`, 'hex')),
    );
    return JSON.stringify({ ...rule, memory, rows });
  });
  if (!tombstonesSeen.has(remembered))
    tombstonesSeen.set(remembered, (await tuples(`SHOW TOMBSTONES FROM ${name}`)).map(String).sort());

  const [{ checkpoint }] = await sql("SELECT checkpoint FROM pipeline_status('p')");
  return { rows, tombstones: tombstonesSeen.get(remembered), checkpoint };
}
