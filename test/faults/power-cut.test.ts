import { writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { localStorage as storage } from '../../engine/storage/local.ts';
import { tempFolder } from '../support/job.ts';
import { type Image, watchDisk } from './power-cut.ts';

const textsOf = (image: Image) =>
  Object.fromEntries([...image].map(([name, bytes]) => [name, String(bytes)]));

/** `change` runs in a folder that has `kept/old`. */
async function cutsDuring(change: (root: string) => Promise<unknown>) {
  const root = await tempFolder();
  await storage.write(`${root}/kept/old`, 'old');
  const disk = watchDisk(root);
  let cuts!: ReturnType<typeof disk.stop>;
  await change(root).finally(() => (cuts = disk.stop()));
  return { during: cuts.images.map(({ image }) => textsOf(image)), last: textsOf(cuts.last) };
}

const OLD = { '/kept/old': 'old' };

test.skipIf(process.platform === 'win32').for([
  ['create', (root) => storage.create(`${root}/a/b/c`, 'new'), { ...OLD, '/a/b/c': 'new' }],
  ['write', (root) => storage.write(`${root}/kept/old`, 'new'), { '/kept/old': 'new' }],
  [
    'produce',
    (root) => storage.produce(`${root}/a/b`, (to) => writeFile(to, 'new')),
    { ...OLD, '/a/b': 'new' },
  ],
  ['copy', (root) => storage.copy(`${root}/kept/old`, `${root}/a/b`), { ...OLD, '/a/b': 'old' }],
  ['remove', (root) => storage.remove([`${root}/kept/old`, `${root}/never/there`]), {}],
  ['removeFolder', (root) => storage.removeFolder(`${root}/kept`), {}],
] as const)(
  '%s outlasts a power cut once it returns, and never shows half a file',
  async ([, change, after]) => {
    const { during, last } = await cutsDuring(change);
    expect(last).toEqual(after);
    for (const image of during) expect(image).toEqual(after);
  },
);

test('a power cut does lose or empty what was not synced', async () => {
  expect(await cutsDuring((root) => storage.write(`${root}/kept/old`, 'new', { fleeting: true }))).toEqual({
    during: [{ '/kept/old': '' }],
    last: OLD,
  });
});
