import { readdirSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { testWorkspace } from '../support/workspace.ts';
import { faultyStorage } from './faulty-storage.ts';
import { fixture, replaceFolder } from './fixture.ts';
import { observe } from './observe.ts';
import type { Operation } from './operations.ts';
import { watchDisk } from './power-cut.ts';

export type Rehearsal = Awaited<ReturnType<typeof rehearse>>;

/** Runs the operation with no fault, to learn its calls and the only two states that it may leave. */
export async function rehearse(operation: Operation) {
  const { kind, table = 't', prepare = '', settings = '', rows, touches } = operation;
  const folder = await fixture(kind);
  const setUp = await testWorkspace({ folder });
  const argument =
    typeof prepare === 'string' ? await setUp.sql(prepare).then(() => '') : await prepare(setUp);
  const script = operation.script.replace('?', argument);
  const before = await observe(setUp, table);
  await setUp.engine.close();
  replaceFolder(`${folder}-start`, folder);

  const { storage, heal, counts } = faultyStorage();
  const workspace = await testWorkspace({ folder, storage });
  await workspace.sql(settings);
  const disk = watchDisk(`${folder}/warehouse`);
  let cuts!: ReturnType<typeof disk.stop>;
  await workspace.sql(script).finally(() => (cuts = disk.stop()));
  heal();
  const after = await observe(workspace, table);
  await workspace.engine.close();
  expect(after?.rows).toEqual(rows);
  if (touches) expect(changedFiles(folder)).toContainEqual(expect.stringMatching(touches));
  replaceFolder(`${folder}-end`, folder);
  return { folder, table, settings, script, before, after, counts, cuts };
}

/** How the tables' files differ from the start, with the times and random ids of new ones left out. */
export function changedFiles(folder: string) {
  const [now, then] = [folder, `${folder}-start`].map((at) => filesIn(`${at}/warehouse`));
  const added = [...now].filter(([name, stamp]) => then.get(name) !== stamp);
  const plain = (name: string) => name.replace(/[\da-f]{8}-[\da-f-]{27}|\d{10,}/g, '#');
  return [
    ...added.map(([name]) => `+${plain(name)}`),
    ...[...then.keys()].filter((name) => !now.has(name)).map((name) => `-${name}`),
  ].sort();
}

function filesIn(folder: string) {
  const files = new Map<string, string>();
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const stats = statSync(`${folder}/${name}`);
    if (stats.isFile()) files.set(name.replaceAll('\\', '/'), `${stats.size} ${Math.round(stats.mtimeMs)}`);
  }
  return files;
}
