import { readdir } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { TABLE_KINDS, testWorkspace } from '../support/workspace.ts';
import { allFaults, type Fault, faultyStorage, INJECTED, MODES } from './faulty-storage.ts';
import { fixture, IS_FULL, replaceFolder, rowsOf, slice, SWEEP, type Workspace } from './fixture.ts';
import { type Operation, OPERATIONS } from './operations.ts';

const CHOSEN = TABLE_KINDS.flatMap((kind, nth) =>
  slice(
    OPERATIONS.filter((operation) => operation.kind === kind),
    1,
    nth,
  ),
);
const EXTRA_ROW = '99 next 9 x';

/** All that a commit changes at once. Undefined when there is no such table. */
async function observe(workspace: Workspace, table: string) {
  if (!(await workspace.tuples('SHOW TABLES')).some((row) => row.includes(table))) return undefined;
  const rows = await rowsOf(workspace, table);
  const tombstones = (await workspace.tuples(`SHOW TOMBSTONES FROM ${table}`)).map(String).sort();
  const [{ checkpoint }] = await workspace.sql("SELECT checkpoint FROM pipeline_status('p')");
  return { rows, tombstones, checkpoint };
}

/** Runs the operation with no fault, to learn its calls and the only two states that it may leave. */
async function rehearse({
  kind,
  table = 't',
  prepare = '',
  settings = '',
  rows,
  touches,
  ...operation
}: Operation) {
  const folder = await fixture(kind);
  const setUp = await testWorkspace({ folder });
  const argument =
    typeof prepare === 'string' ? await setUp.sql(prepare).then(() => '') : await prepare(setUp);
  const script = operation.script.replace('?', argument);
  const before = await observe(setUp, table);
  await setUp.engine.close();
  await replaceFolder(`${folder}-start`, folder);

  const disk = faultyStorage();
  const workspace = await testWorkspace({ folder, storage: disk.storage });
  await workspace.sql(settings);
  await workspace.sql(script);
  disk.heal();
  const after = await observe(workspace, table);
  await workspace.engine.close();
  expect(after?.rows).toEqual(rows);
  if (touches)
    expect(await differingFiles(folder, `${folder}-start`)).toContainEqual(expect.stringMatching(touches));
  return { folder, table, settings, script, before, after, counts: disk.counts };
}

async function differingFiles(...folders: string[]) {
  const [one, other] = await Promise.all(folders.map((folder) => readdir(folder, { recursive: true })));
  const differing = [...one, ...other].filter((name) => !one.includes(name) || !other.includes(name));
  return differing.map((name) => name.replaceAll('\\', '/'));
}

async function suffer(
  { folder, table, settings, script, before, after }: Awaited<ReturnType<typeof rehearse>>,
  fault: Fault,
) {
  await replaceFolder(folder, `${folder}-start`);
  const disk = faultyStorage(fault);
  let workspace = await testWorkspace({ folder, storage: disk.storage });
  try {
    await workspace.sql(settings);
    const failure = await workspace.sql(script).then(
      () => undefined,
      (error) => error,
    );
    await disk.settled();
    if (fault.mode === 'killed') {
      await workspace.engine.close();
      workspace = await testWorkspace({ folder });
      await workspace.sql(settings);
    } else disk.heal();
    workspace.warnings.length = 0;

    if (failure) expect(failure.message, 'the error gives the cause').toContain(INJECTED);
    const found = await observe(workspace, table);
    const isUndone = failure && isDeepStrictEqual(found, before);
    if (!isUndone)
      expect(found, failure ? 'it is wholly before or after' : 'what was acknowledged is there').toEqual(
        after,
      );

    // The next write recovers the table, which must not change what a reader has already seen.
    if (found) {
      await workspace.sql(`INSERT INTO ${table} VALUES (99, 'next', 9, 'x')`);
      expect(await observe(workspace, table), 'the next write adds its row alone').toEqual({
        ...found,
        rows: [...found.rows, EXTRA_ROW],
      });
    }
    if (isUndone) {
      await workspace.sql(script);
      const again = await observe(workspace, table);
      const rows = again?.rows.filter((row) => row !== EXTRA_ROW);
      expect({ ...again, rows }, 'a second try completes it').toEqual(after);
    }
    expect(
      workspace.warnings.filter(({ message }) => / failed: /.test(message)),
      'upkeep works again',
    ).toEqual([]);
  } catch (error: any) {
    const found = 'actual' in error ? ` Found ${JSON.stringify(error.actual)}.` : '';
    return `${fault.mode} ${fault.at} (${disk.struck()?.replaceAll(folder, '')}): ${error.message}${found}`;
  } finally {
    await workspace.engine.close();
  }
}

test.for(CHOSEN.map((operation, index) => [operation.kind, operation.name, operation, index] as const))(
  '%s: %s is all or nothing, whichever storage call fails',
  { timeout: IS_FULL ? 3_600_000 : undefined },
  async ([, , operation, index], { annotate }) => {
    const rehearsal = await rehearse(operation);
    const modes = MODES.filter((mode) => !IS_FULL || SWEEP === 'all' || SWEEP === mode);
    const faults = modes.flatMap((mode, nth) => slice(allFaults(mode, rehearsal.counts), 1, 3 * index + nth));
    expect(faults).not.toEqual([]);
    const violations = [];
    for (const fault of faults) violations.push(await suffer(rehearsal, fault));
    if (IS_FULL) await annotate(`${faults.length} faults`);
    expect(violations.filter(Boolean).join('\n')).toBe('');
  },
);
