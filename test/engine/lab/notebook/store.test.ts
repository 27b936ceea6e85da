import { lstat, readdir, readFile, symlink, truncate, writeFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { NotebookStore } from '../../../../engine/lab/notebook/store.ts';
import { testWorkspace } from '../../../support/workspace.ts';

async function open() {
  const { engine, folder } = await testWorkspace();
  const store = new NotebookStore(engine);
  const ref = { kind: 'notebook', name: await store.create('a', 'one') } as const;
  return { store, ref, engine, folder, file: store.fileOf(ref) };
}

test('a notebook of more than 32 MB is neither read nor written', async () => {
  const { store, ref, file } = await open();
  const huge = 'x'.repeat(32_000_001);
  await expect(store.save(ref, huge, 'one')).rejects.toThrow('the most is 32 MB');
  await expect(store.create('b', huge)).rejects.toThrow('the most is 32 MB');
  expect([await store.names(), await store.read(ref)]).toEqual([['a'], 'one']);
  await truncate(file, huge.length);
  await expect(store.read(ref)).rejects.toMatchObject({ code: 'limit' });
});

test('a save never overwrites an outside edit', async () => {
  const { store, ref, file } = await open();
  await writeFile(file, 'outside');
  expect(await store.save(ref, 'two', 'one')).toEqual({ status: 'changed', text: 'outside' });
  expect(await readFile(file, 'utf8')).toBe('outside');
});

test('of two saves from one base, one wins and the other is told', async () => {
  const { store, ref } = await open();
  const outcomes = await Promise.all(['x', 'y'].map((text) => store.save(ref, text, 'one')));
  expect(outcomes).toContainEqual({ status: 'saved' });
  expect(outcomes).toContainEqual({ status: 'changed', text: await store.read(ref) });
});

test('a link stays a link', async () => {
  const { store, file, folder } = await open();
  await symlink(file, `${folder}/notebooks/link.md`);
  await store.save({ kind: 'notebook', name: 'link' }, 'two', 'one');
  expect([
    (await lstat(`${folder}/notebooks/link.md`)).isSymbolicLink(),
    await readFile(file, 'utf8'),
  ]).toEqual([true, 'two']);
});

test('creating, renaming and deleting replace nothing', async () => {
  const { store, ref, folder } = await open();
  expect(await store.create('a', 'two')).toBe('a 2');
  await expect(store.rename('a 2', 'a')).rejects.toMatchObject({ code: 'already-exists' });
  await store.rename('a 2', 'b');
  await store.discard(ref);
  expect(await store.names()).toEqual(['b']);
  const [trashed] = await readdir(`${folder}/trash`);
  expect(await readFile(`${folder}/trash/${trashed}`, 'utf8')).toBe('one');
});

test.each(['', '../up', '.hidden', 'a/b', 'a:b', 'end.', 'NUL', 'com1.old'])(
  '%j is no name',
  async (name) => {
    await expect((await open()).store.create(name, '')).rejects.toMatchObject({ code: 'invalid' });
  },
);

test('a file that is not UTF-8 is neither opened nor saved over', async () => {
  const { store, ref, file } = await open();
  await writeFile(file, Buffer.from([0x63, 0xe9]));
  await expect(store.save(ref, 'two', 'one')).rejects.toThrow('is not UTF-8');
});

test("a learner's edits are a copy, which goes when it equals the lesson", async () => {
  const { store, folder } = await open();
  const [{ name, text }] = await store.lessons();
  const ref = { kind: 'lesson', name } as const;
  await store.save(ref, 'mine', text);
  expect([await store.read(ref), (await store.lesson(name)).text]).toEqual(['mine', text]);
  await store.save(ref, text, 'mine');
  expect(await readdir(`${folder}/lessons`)).toEqual([]);
});

test.each(['rename', 'discard'])('a save from another window outlasts a %s under way', async (action) => {
  const { store, ref, engine } = await open();
  const remove = engine.storage.remove.bind(engine.storage);
  let saving: Promise<unknown> | undefined;
  vi.spyOn(engine.storage, 'remove').mockImplementationOnce(async (files) => {
    saving = store.save(ref, 'two', 'one');
    await Promise.race([saving, setTimeout(100)]);
    return remove(files);
  });
  await (action === 'rename' ? store.rename('a', 'b') : store.discard(ref));
  expect([await saving, await store.read(ref)]).toEqual([{ status: 'saved' }, 'two']);
});
