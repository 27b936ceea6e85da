import { HeadpondError } from '../../core/errors.ts';
import { inside, isRemote, relativeTo, toLocation } from '../../storage/location.ts';
import type { TableMetadata } from './metadata/metadata.ts';

export const METADATA_FOLDER = 'metadata';
export const DATA_FOLDER = 'data';
/** Iceberg's own upkeep passes over names that start with an underscore. */
export const SIDECAR_FOLDER = '_headpond';

const UUID = '[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12}';
/** A file manager's duplicate has a space or brackets in its name, which no writer's has. */
const NAME = `[\\w.-]*${UUID}[\\w.-]*`;
const WRITTEN = new RegExp(
  `^(${DATA_FOLDER}/(.*/)?${NAME}\\.(parquet|puffin|avro|orc)` +
    `|${METADATA_FOLDER}/(${NAME}\\.(avro|stats|parquet)|[^/]+\\.metadata\\.json(\\.gz)?|version-hint\\.text)` +
    `|${SIDECAR_FOLDER}/.*)$`,
);

/** Where a table's files are, and where its metadata says that they are. The two differ once it has been moved. */
export interface Place {
  readonly folder: string;
  readonly metadata: Pick<TableMetadata, 'location'>;
}

/** Every writer puts a UUID in the names of its data files and manifests. */
export function ownFiles(paths: readonly string[]): string[] {
  return paths.filter((path) => WRITTEN.test(path));
}

export function isMetadataFile(location: string): boolean {
  return /\.metadata\.json(\.gz)?$/.test(location);
}

/** Iceberg's paths are not URL-encoded, even after `file:`. */
function plain(path: string): string {
  return path
    .replace(/^s3[an]:/i, 's3:')
    .replace(/^file:(\/\/)?(\/(?=[a-z]:))?/i, '')
    .replace(/\/+$/, '');
}

/** A path from the metadata, relative to the table. Undefined for a file that is kept elsewhere. */
export function ownPath({ folder, metadata }: Place, path: string): string | undefined {
  const location = plain(path);
  const root = [plain(metadata.location), folder].find((each) => location.startsWith(`${each}/`));
  return root === undefined ? undefined : relativeTo(root, location).replace(/^\/+/, '');
}

/** Where a path from the metadata leads. Files outside the table are only ever read. */
export function locate(place: Place, path: string): string {
  const own = ownPath(place, path);
  if (own !== undefined) return inside(place.folder, own);
  const location = toLocation(plain(path), place.folder);
  if (isRemote(location) || !isRemote(place.folder)) return location;
  throw new HeadpondError(
    'corrupt',
    `The table at ${place.folder} names ${path}, which is a file on this computer.`,
  );
}

/** For people, and as a file group's id. */
export function shownPath(place: Place, path: string): string {
  return ownPath(place, path) ?? path;
}

/** How the metadata spells a file of the table. */
export function recordedPath({ metadata }: Place, relativePath: string): string {
  return `${metadata.location.replace(/\/+$/, '')}/${relativePath}`;
}

/** Without a scheme, Hadoop would take a drive letter for one. */
export function recordedLocation(folder: string): string {
  return /^[A-Z]:/.test(folder) ? `file:/${folder}` : folder;
}

/** Where the metadata says that its table is. */
export function folderOf({ location }: Place['metadata']): string {
  return toLocation(plain(location));
}

export function wasMoved({ folder, metadata }: Place): boolean {
  return plain(metadata.location) !== folder;
}
