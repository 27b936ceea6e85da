import { baseName, parentOf } from '../../storage/location.ts';
import type { Job } from '../../table/job.ts';

/** Hadoop keeps a checksum beside each local file, and refuses the file once the two disagree. */
export function hadoopChecksumOf(location: string): string {
  return `${parentOf(location)}/.${baseName(location)}.crc`;
}

/** Replaces a file that Spark may have written. */
export async function overwriteFile(
  { storage }: Job,
  location: string,
  content: Uint8Array | string,
): Promise<void> {
  await storage.remove([hadoopChecksumOf(location)]);
  await storage.write(location, content);
}
