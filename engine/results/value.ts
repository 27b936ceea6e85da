/**
 * A BIGINT is a bigint. Decimals are text, and dates and timestamps are ISO 8601 text in the session's time
 * zone, so that no digit is lost. A map is a Map, a struct an object, and BINARY a Uint8Array.
 */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | Value[]
  | Map<Value, Value>
  | Row;

export interface Row {
  [column: string]: Value;
}
