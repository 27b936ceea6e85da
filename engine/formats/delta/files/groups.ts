import type { DataFile, FileGroup } from '../../../table/format.ts';
import type { Add } from '../log/actions.ts';
import type { Layout } from '../metadata/layout.ts';
import { vectorPath } from './deletion-vectors.ts';
import { partitionLabel } from './partitions.ts';
import { decodePath } from './paths.ts';
import { storedRows } from './statistics.ts';

export function fileGroupOf(layout: Layout, file: Add): FileGroup {
  return { id: decodePath(file.path), partition: partitionLabel(layout, file), files: dataFilesOf(file) };
}

export function dataFilesOf(file: Add): DataFile[] {
  const base: DataFile = {
    role: 'base',
    path: decodePath(file.path),
    size: file.size,
    rows: storedRows(file),
  };
  const vector = file.deletionVector;
  if (!vector) return [base];
  const path = `${decodePath(vectorPath(vector) ?? `inline:${vector.pathOrInlineDv}`)}@${vector.offset ?? 0}`;
  return [base, { role: 'deletion-vector', path, size: vector.sizeInBytes, rows: vector.cardinality }];
}
