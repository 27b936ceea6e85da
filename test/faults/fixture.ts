import { cpSync, existsSync, rmSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll } from 'vitest';
import { toLocation } from '../../engine/storage/location.ts';
import { type TABLE_KINDS, testWorkspace, using } from '../support/workspace.ts';

export type Kind = (typeof TABLE_KINDS)[number];
export type Workspace = Awaited<ReturnType<typeof testWorkspace>>;

/** `all`, or one mode of fault to try at every call. */
export const SWEEP = process.env.HEADPOND_FAULTS;
export const IS_FULL = Boolean(SWEEP);
export const SEED = Number(process.env.HEADPOND_SEED ?? 1);

/** All the items in a full run, and otherwise a few that the seed chooses. */
export function slice<T>(items: readonly T[], few: number, salt = 0): T[] {
  return IS_FULL || items.length <= few ? [...items] : shuffled(items, few, salt);
}

export function shuffled<T>(items: readonly T[], count = items.length, salt = 0): T[] {
  const some = fc.shuffledSubarray([...items], { minLength: count, maxLength: count });
  return fc.sample(some, { seed: SEED + salt, numRuns: 1, unbiased: true })[0];
}

export function tableClauses(kind: Kind) {
  const clauses = `${using(kind, "primaryKey = 'id', preCombineField = 'ts'")} PARTITIONED BY (part)`;
  const features = "'delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true'";
  return kind === 'delta' ? `${clauses} TBLPROPERTIES (${features})` : clauses;
}

const RULE = "KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY ts COLUMNS * EXCEPT (op)";

export const apply = (events: string) =>
  `APPLY CHANGES INTO t FROM (SELECT * FROM VALUES ${events} AS e(op, id, v, ts, part)) ${RULE}`;

export const ROWS = ['1 b 2 x', '2 a 1 x', '3 a 1 y', '5 a 1 y'];

/**
 * The table `t` has ROWS, a tombstone for key 4 and the position of the pipeline `p`, which has one more file to
 * read. Its second commit left logs on merge-on-read, and deletion vectors on Delta.
 */
async function build(kind: Kind, folder: string) {
  const events = (name: string, ...lines: string[]) =>
    writeFile(`${folder}/inbox/${name}.csv`, ['op,id,v,ts,part', ...lines, ''].join('\n'));
  await mkdir(`${folder}/inbox`, { recursive: true });
  await events('1', 'U,1,b,2,x', 'D,4,a,2,y');
  const { sql, engine } = await testWorkspace({ folder });
  await sql(`
    CREATE TABLE t (id INT, v STRING, ts INT, part STRING) ${tableClauses(kind)};
    INSERT INTO t VALUES (1, 'a', 1, 'x'), (2, 'a', 1, 'x'), (3, 'a', 1, 'y'), (4, 'a', 1, 'y'), (5, 'a', 1, 'y');
    CREATE PIPELINE p AS APPLY CHANGES INTO t FROM STREAM read_files('inbox', format => 'csv', header => true) ${RULE};
    CALL run_pipeline('p')`);
  await events('2', 'U,3,piped,5,y', 'D,2,a,5,x', 'I,7,piped,5,z');
  await engine.close();
}

// In memory where the system offers it, since waiting for syncs would be much of a run.
const root = mkdtemp(path.join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'headpond-faults-')).then(
  toLocation,
);
const built = new Map<Kind, Promise<void>>();
afterAll(async () => rm(await root, { recursive: true, force: true }));

export function replaceFolder(to: string, from: string) {
  rmSync(to, { recursive: true, force: true });
  cpSync(from, to, { recursive: true, preserveTimestamps: true });
}

/** The folder of a fresh copy of the workspace above. It is always the same one, since a pipeline names its files. */
export async function fixture(kind: Kind) {
  const [folder, saved] = [`${await root}/${kind}`, `${await root}/${kind}-saved`];
  if (!built.has(kind))
    built.set(
      kind,
      build(kind, folder).then(() => replaceFolder(saved, folder)),
    );
  await built.get(kind);
  replaceFolder(folder, saved);
  return folder;
}

export async function rowsOf({ tuples }: Workspace, table = 't') {
  return (await tuples(`SELECT id, v, ts, part FROM ${table} ORDER BY id, v`)).map((row) => row.join(' '));
}
