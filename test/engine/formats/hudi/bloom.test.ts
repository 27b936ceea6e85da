import { expect } from 'vitest';
import { bloomFilter } from '../../../../engine/formats/hudi/write/bloom.ts';
import { testJob } from '../../../support/job.ts';
import { testSharedTable } from '../../../support/shared-tables.ts';

testSharedTable(
  'a bloom filter has the very bytes that Spark wrote for the same keys',
  'hudi/cow-v6_complexkeygen_hivestyle',
  async (folder) => {
    const { duck } = await testJob();
    const stored =
      await duck.rows(`SELECT file_name, decode(value) AS filter FROM parquet_kv_metadata('${folder}/table/*/*/*.parquet')
    WHERE decode(key) = 'org.apache.hudi.bloomfilter'`);
    expect(stored.length).toBeGreaterThan(0);
    for (const { file_name, filter } of stored as any[]) {
      const keys = await duck.rows(`SELECT _hoodie_record_key AS key FROM read_parquet('${file_name}')`);
      const ours = bloomFilter(keys.length, 2_587_966, 60_000);
      for (const { key } of keys as any[]) ours.add(key);
      expect(ours.bytes.equals(Buffer.from(filter, 'base64'))).toBe(true);
    }
  },
);
