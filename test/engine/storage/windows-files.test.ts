import fs from 'node:fs/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { localStorage } from '../../../engine/storage/local.ts';
import { tempFolder } from '../../support/job.ts';

/* Real files, with the refusals that Windows gives put in their way. */

const refusal = (code: string) => Object.assign(new Error(code), { code, syscall: 'call' });

afterEach(() => void vi.restoreAllMocks());

test('a file that a reader has open is replaced once the reader lets go', async () => {
  const folder = await tempFolder();
  await localStorage.write(`${folder}/a`, 'old');
  vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  vi.spyOn(fs, 'rename').mockRejectedValueOnce(refusal('EPERM')).mockRejectedValueOnce(refusal('EBUSY'));
  await localStorage.write(`${folder}/a`, 'new');
  expect([await fs.readdir(folder), await fs.readFile(`${folder}/a`, 'utf8')]).toEqual([['a'], 'new']);
});

test('a disk without hard links is named as the cause, and nothing is left on it', async () => {
  const folder = await tempFolder();
  vi.spyOn(fs, 'link').mockRejectedValueOnce(refusal('EISDIR'));
  await expect(localStorage.create(`${folder}/a`, 'new')).rejects.toThrow('no hard links');
  expect(await fs.readdir(folder)).toEqual([]);
});

test("a lock is taken past a file manager's own file, and a claim that is being withdrawn", async () => {
  const folder = await tempFolder();
  await fs.writeFile(`${folder}/desktop.ini`, '');
  await fs.writeFile(`${folder}/1@elsewhere@a`, '');
  const stat = vi.spyOn(fs, 'stat').mockImplementationOnce(async (claim) => {
    await fs.unlink(claim);
    throw refusal('EPERM');
  });
  expect(await localStorage.lock(folder, async () => 'held')).toBe('held');
  expect(stat).toHaveBeenCalledWith(`${folder}/1@elsewhere@a`);
  expect(await fs.readdir(folder)).toEqual(['desktop.ini']);
});
