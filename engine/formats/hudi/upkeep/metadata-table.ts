import { inside } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { writeProperties } from '../config/table-config.ts';
import { type TableHandle, withTableLock } from '../table.ts';
import { metadataPartitions } from '../write/writable.ts';

/** Drops Hudi's index of files and records, so that readers list the table. False when there was none. */
export function deleteMetadataTable(job: Job, handle: TableHandle): Promise<boolean> {
  return withTableLock(job, handle, async (table) => {
    const { location, config } = table;
    const existed = metadataPartitions(table).length > 0;
    if (existed) {
      // Readers stop trusting it before any of it goes.
      const kept = Object.entries(config.properties).filter(
        ([key]) => !/^hoodie\.table\.(metadata\.partitions|index\.defs\.path)/.test(key),
      );
      await writeProperties(job, location, Object.fromEntries(kept));
    }
    await job.storage.removeFolder(inside(location, '.hoodie/metadata'));
    await job.storage.removeFolder(inside(location, '.hoodie/.index_defs'));
    return existed;
  });
}
