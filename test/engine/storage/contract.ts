import { readFile, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import type { Storage } from '../../../engine/storage/storage.ts';

/** What every Storage must do. `open` gives one, and an unused folder in it. */
export function storageContract(open: () => Promise<{ storage: Storage; root: string }>) {
  test('absent files and folders are absent, not errors', async () => {
    const { storage, root } = await open();
    expect(await storage.read(`${root}/no`)).toBeUndefined();
    expect(await storage.stat(`${root}/no`)).toBeUndefined();
    expect(await storage.list(`${root}/no`)).toEqual({ files: [], folders: [] });
    await storage.remove([`${root}/no`]);
  });

  test('awkward names are listed, walked and removed as they were written', async () => {
    const { storage, root } = await open();
    const names = ['a b+c', 'p=a%3Ab/g[1]', 'é&<'];
    for (const name of names) await storage.write(`${root}/t/${name}`, name);
    await storage.write(`${root}/t2/kept`, '');

    expect(await storage.list(`${root}/t`)).toEqual({ files: ['a b+c', 'é&<'], folders: ['p=a%3Ab'] });
    expect((await storage.walk(`${root}/t`)).map(({ location, size }) => [location, size])).toEqual(
      names.map((name) => [`${root}/t/${name}`, Buffer.byteLength(name)]),
    );
    await storage.removeFolder(`${root}/t`);
    expect((await storage.walk(root)).map(({ location }) => location)).toEqual([`${root}/t2/kept`]);
  });

  test('of several racing to create a file, one wins and its bytes stay', async () => {
    const { storage, root } = await open();
    const won = await Promise.all([0, 1, 2, 3, 4].map((n) => storage.create(`${root}/f`, `writer ${n}`)));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(String(await storage.read(`${root}/f`))).toBe(`writer ${won.indexOf(true)}`);
    expect((await storage.list(root)).files).toEqual(['f']);
  });

  test('a local path has the newest bytes, and a failed file is not left behind', async () => {
    const { storage, root } = await open();
    const bytes = async () => readFile((await storage.localPaths([`${root}/f.csv`]))[0], 'utf8');
    expect((await storage.produce(`${root}/f.csv`, (path) => writeFile(path, 'one'))).size).toBe(3);
    expect(await bytes()).toBe('one');
    await storage.write(`${root}/f.csv`, 'two');
    expect(await bytes()).toBe('two');

    const failing = storage.produce(`${root}/g`, async (path) => {
      await writeFile(path, 'half');
      throw new Error('stopped');
    });
    await expect(failing).rejects.toThrow('stopped');
    expect(await storage.stat(`${root}/g`)).toBeUndefined();
  });

  test('a lock has one holder at a time, and a failure frees it', async () => {
    const { storage, root } = await open();
    await expect(storage.lock(`${root}/lock`, () => Promise.reject(new Error('stopped')))).rejects.toThrow(
      'stopped',
    );
    let count = 0;
    const increment = async () => {
      const seen = count;
      await sleep(10);
      count = seen + 1;
    };
    await Promise.all([0, 1, 2, 3, 4].map(() => storage.lock(`${root}/lock`, increment)));
    expect(count).toBe(5);
  });
}
