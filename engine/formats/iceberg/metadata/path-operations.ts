import { gunzipSync, gzipSync } from 'node:zlib';
import { asHeadpondError, HeadpondError, unsupported } from '../../../core/errors.ts';
import { baseName, checksumsOf, inside, parentOf } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { isMetadataFile, METADATA_FOLDER } from '../paths.ts';
import { checkedMetadata, formatWithIds, parseWithIds, type TableMetadata } from './metadata.ts';
import type { StoredMetadata, TableOperations } from './operations.ts';
import { flag, wholeNumber } from './properties.ts';

export const HINT = 'version-hint.text';
const NUMBERED = /^v(\d+)(?:\.metadata\.json(?:\.gz)?|\.gz\.metadata\.json)$/;
/** How a catalog names them. Only the catalog knows which one is current. */
const CATALOGUED = /^(\d+)-[\da-f-]{36}(?:\.gz)?\.metadata\.json$/;
const GZIP_MAGIC = 0x1f;
const MAX_HINT_WRITES = 5;

/**
 * A table on a path, as Iceberg's Hadoop tables are laid out. Whoever creates `vN.metadata.json` has committed
 * version N, and `version-hint.text` only saves readers a listing. A path to one metadata file is read-only.
 */
export class PathOperations implements TableOperations {
  readonly #location: string;
  readonly #folder: string;
  #last: { readonly bytes: Buffer; readonly stored: StoredMetadata } | undefined;

  constructor(location: string) {
    this.#location = location;
    this.#folder = isMetadataFile(location) ? parentOf(location) : inside(location, METADATA_FOLDER);
  }

  async exists(job: Job): Promise<boolean> {
    return (await this.#newestFile(job)) !== undefined;
  }

  async current(job: Job): Promise<StoredMetadata | undefined> {
    const file = await this.#newestFile(job);
    const bytes = file && (await job.storage.read(file));
    if (!file || !bytes) return undefined;
    if (this.#last?.stored.file !== file || !this.#last.bytes.equals(bytes)) {
      const json = () => (bytes[0] === GZIP_MAGIC ? gunzipSync(bytes) : bytes).toString();
      this.#last = { bytes, stored: { file, metadata: checkedMetadata(file, () => parseWithIds(json())) } };
      if (file !== this.#location && versionOf(file) === undefined) {
        job.warn({
          message: `A catalog keeps the table at ${this.#location}, so this reads its newest metadata file, ${baseName(file)}.`,
          hint: 'A failed commit can leave a newer one behind. To be sure, give the path of the file that the catalog names.',
        });
      }
    }
    return this.#last.stored;
  }

  requireWritable({ file }: StoredMetadata): void {
    if (file !== this.#location && versionOf(file) !== undefined) return;
    throw unsupported(`Writing to ${this.#location} by its path`, {
      hint:
        file === this.#location
          ? "A metadata file is one fixed state. Name the table's folder."
          : 'A catalog keeps this table, and would never see the commit. Attach a REST catalog with attach_iceberg, or pull a copy.',
    });
  }

  async commit(job: Job, base: StoredMetadata | undefined, next: TableMetadata): Promise<boolean> {
    if (base) this.requireWritable(base);
    // A version's name is free again once old files are deleted, or the table is dropped.
    const now = await this.current(job);
    if (now?.file !== base?.file || now?.metadata['table-uuid'] !== base?.metadata['table-uuid'])
      return false;

    const version = (base ? (versionOf(base.file) ?? 0) : 0) + 1;
    const { metadata, forgotten } = withLog(base, next);
    // Rivals must race for one name, so the codec is the one that they all saw.
    const isGzip = /^gzip$/i.test(
      (base?.metadata ?? next).properties['write.metadata.compression-codec'] ?? '',
    );
    const file = inside(this.#folder, `v${version}${isGzip ? '.gz' : ''}.metadata.json`);
    const json = Buffer.from(formatWithIds(metadata));
    const bytes = isGzip ? gzipSync(json) : json;
    // A retried request can be refused because its first try got through.
    if (!(await job.storage.create(file, bytes)) && !(await job.storage.read(file))?.equals(bytes))
      return false;

    this.#last = { bytes, stored: { file, metadata } };
    await this.#tidy(job, version, forgotten).catch((error: unknown) =>
      job.warn({
        message: `The commit stands, but the ${HINT} of ${this.#location} may be out of date: ${asHeadpondError(error).message}`,
        hint: 'Until the next commit, a reader that trusts that file, such as pyiceberg, may see the earlier rows.',
      }),
    );
    return true;
  }

  /** Points the hint at the newest version, which a commit that was cut off may have left undone. */
  async repairHint(job: Job): Promise<void> {
    const version = versionOf((await this.#newestFile(job)) ?? '');
    const hint = await job.storage.read(inside(this.#folder, HINT));
    if (version && hint?.toString() !== String(version)) await this.#writeHint(job, version);
  }

  async #writeHint(job: Job, committed: number): Promise<void> {
    const hint = inside(this.#folder, HINT);
    await job.storage.remove(checksumsOf(hint), { fleeting: true });
    let version: number | undefined = committed;
    // A rival's newer hint may just have been overwritten.
    for (let writes = 0; version && writes < MAX_HINT_WRITES; writes++) {
      await job.storage.write(hint, String(version));
      version = versionOf((await this.#lastFrom(job, version + 1)) ?? '');
    }
  }

  async #tidy(job: Job, version: number, forgotten: readonly string[]): Promise<void> {
    await this.#writeHint(job, version);
    const files = forgotten.filter((name) => NUMBERED.test(name)).map((name) => inside(this.#folder, name));
    // Oldest first, so that those that are left never have a gap.
    for (const file of files) await job.storage.remove([file, ...checksumsOf(file)], { fleeting: true });
  }

  async #newestFile(job: Job): Promise<string | undefined> {
    const { storage } = job;
    if (isMetadataFile(this.#location)) return (await storage.stat(this.#location))?.location;
    const hint = (await storage.read(inside(this.#folder, HINT)))?.toString().trim() ?? '';
    const hinted = /^\d+$/.test(hint) ? await this.#lastFrom(job, Number(hint)) : undefined;
    if (hinted) return hinted;

    const { files } = await storage.list(this.#folder);
    const numbered = highest(files, NUMBERED);
    const [newest, rival] = numbered.length > 0 ? numbered : highest(files, CATALOGUED);
    if (newest && Number(hint) > (versionOf(newest) ?? Infinity)) {
      throw new HeadpondError('corrupt', `${inside(this.#folder, `v${hint}.metadata.json`)} is missing.`, {
        hint: `Copy it back from a backup. To go back to ${newest} and lose the later commits, delete ${HINT}.`,
      });
    }
    if (rival === undefined) return newest && inside(this.#folder, newest);
    throw new HeadpondError(
      'invalid',
      `Only its catalog knows whether ${newest} or ${rival} is the state of ${this.#location}.`,
      {
        hint: 'Give the path of the metadata file that the catalog names.',
      },
    );
  }

  /** The last of the versions that follow on from this one without a gap. */
  async #lastFrom({ storage }: Job, first: number): Promise<string | undefined> {
    let last: string | undefined;
    for (let version = first; ; version++) {
      const stat = (codec: string) => storage.stat(inside(this.#folder, `v${version}${codec}.metadata.json`));
      const found = (await stat('')) ?? (await stat('.gz'));
      if (!found) return last;
      last = found.location;
    }
  }
}

export function versionOf(file: string): number | undefined {
  const digits = NUMBERED.exec(baseName(file))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function highest(names: readonly string[], pattern: RegExp): string[] {
  const numberOf = (name: string) => Number(pattern.exec(name)?.[1] ?? -1);
  const top = names.reduce((most, name) => Math.max(most, numberOf(name)), 0);
  return names.filter((name) => numberOf(name) === top);
}

/** Adds the base to the log of earlier metadata files. `forgotten` names those that may now be deleted. */
function withLog(base: StoredMetadata | undefined, next: TableMetadata) {
  const earlier = [...(base?.metadata['metadata-log'] ?? [])];
  if (base) {
    const file = `${next.location.replace(/\/+$/, '')}/${METADATA_FOLDER}/${baseName(base.file)}`;
    earlier.push({ 'timestamp-ms': base.metadata['last-updated-ms'], 'metadata-file': file });
  }
  // A copy may replace another table, or a later state. Iceberg's readers refuse a log that is out of order.
  const isSameTable = base?.metadata['table-uuid'] === next['table-uuid'];
  const log = earlier.filter((entry) => isSameTable && entry['timestamp-ms'] <= next['last-updated-ms']);
  const kept = Math.max(wholeNumber(next.properties, 'write.metadata.previous-versions-max') ?? 100, 1);
  const dropped = flag(next.properties, 'write.metadata.delete-after-commit.enabled')
    ? log.slice(0, -kept)
    : [];
  return {
    metadata: { ...next, 'metadata-log': log.slice(-kept) },
    forgotten: dropped.map((entry) => baseName(entry['metadata-file'])),
  };
}
