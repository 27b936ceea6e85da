import { afterAll, beforeAll, describe } from 'vitest';
import { routedStorage } from '../../engine/storage/router.ts';
import { storageContract } from '../engine/storage/contract.ts';
import { tempFolder } from '../support/job.ts';
import { startMinio } from './support/minio.ts';

describe('[quick] storage on MinIO', () => {
  let minio: Awaited<ReturnType<typeof startMinio>>;
  beforeAll(async () => void (minio = await startMinio()));
  afterAll(() => minio.stop());

  storageContract(async () => ({
    storage: routedStorage({ cacheFolder: await tempFolder(), remoteFor: () => minio.remote }),
    root: await minio.newBucket(),
  }));
});
