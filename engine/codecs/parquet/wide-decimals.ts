import { appendFile, copyFile } from 'node:fs/promises';
import { HeadpondError } from '../../core/errors.ts';
import { ELEMENT, encodeFooter, FILE, leavesOf, mapFooters, readFooter } from './footer.ts';
import type { Struct } from './thrift.ts';

// DuckDB reads a decimal of over 38 digits as a double, which rounds it.

const MAX_PRECISION = 38;

export interface WideDecimal {
  readonly path: readonly string[];
  readonly precision: number;
  readonly scale: number;
}

/** Those of the files that have one. A damaged file is left for its reader to name. */
export async function withWideDecimals(paths: readonly string[]): Promise<Set<string>> {
  const isWide = (element: Struct) => (element.number(ELEMENT.precision) ?? 0) > MAX_PRECISION;
  const found = await mapFooters(paths, (footer, path) =>
    footer.structs(FILE.schema).some(isWide) ? path : [],
  ).catch((error: unknown) => {
    if (error instanceof HeadpondError && error.code === 'corrupt') return [];
    throw error;
  });
  return new Set(found.flat());
}

/** Writes a copy in which they are plain bytes. A reader looks only at the last footer. */
export async function exposeWideDecimals(path: string, copy: string): Promise<WideDecimal[]> {
  const footer = await readFooter(path);
  const wide = leavesOf(footer).flatMap(({ element, path: own }) => {
    const [precision = 0, scale = 0] = [ELEMENT.precision, ELEMENT.scale].map((id) => element.number(id));
    if (precision <= MAX_PRECISION) return [];
    for (const id of [ELEMENT.convertedType, ELEMENT.precision, ELEMENT.scale, ELEMENT.logicalType])
      element.fields.delete(id);
    return [{ path: own, precision, scale }];
  });
  await copyFile(path, copy);
  await appendFile(copy, encodeFooter(footer));
  return wide;
}
