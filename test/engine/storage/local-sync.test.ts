import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { syncNames } from '../../../engine/storage/local-sync.ts';
import { tempFolder } from '../../support/job.ts';

test('names that come during a sync of their folder share the next one, and its failure', async () => {
  const folder = await tempFolder();
  const pending = [];
  const fsync = vi.spyOn(fs, 'fsync').mockImplementation((_, done) => void pending.push(done));
  onTestFinished(() => fsync.mockRestore());
  const outcomes = [];
  const ask = (name) =>
    void syncNames([`${folder}/${name}`]).then(
      () => outcomes.push(name),
      () => outcomes.push(`not ${name}`),
    );
  const finish = async (error = null) => {
    expect(pending).toHaveLength(1);
    pending.pop()(error);
    await setImmediate();
  };

  for (const name of ['a', 'b', 'c']) ask(name);
  await finish();
  expect(outcomes).toEqual(['a']);
  ask('d');
  await finish(new Error('EIO'));
  await finish();
  ask('e');
  await finish();
  expect(outcomes).toEqual(['a', 'not b', 'not c', 'd', 'e']);
});
