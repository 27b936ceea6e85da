import { Struct } from './thrift.ts';

/** Field ids and enum values of parquet.thrift. */
export const PAGE = { type: 1, plainSize: 2, size: 3 };
export const DATA_PAGE = { type: 0, header: 5 };
export const DICTIONARY_PAGE = { type: 2, header: 7 };
export const [PLAIN, RLE, RLE_DICTIONARY] = [0, 3, 8];

/** `facts` are the fields of the kind's own header: the number of values, and then their encodings. */
export function pageHeader(
  kind: typeof DATA_PAGE,
  facts: readonly number[],
  plainSize: number,
  size = plainSize,
): Struct {
  const [header, own] = [new Struct(), new Struct()];
  facts.forEach((fact, i) => own.setInt(i + 1, fact));
  header.setInt(PAGE.type, kind.type);
  header.setInt(PAGE.plainSize, plainSize);
  header.setInt(PAGE.size, size);
  header.setStruct(kind.header, own);
  return header;
}
