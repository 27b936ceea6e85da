import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import { block, propertyList, setting } from '../sql-text.ts';
import { typedSchema } from './column.ts';
import type { Frame } from './frame.ts';
import { schemaText } from './types.ts';

/** One call of `save` or `saveAsTable`. */
export interface Write {
  readonly frame: Frame;
  /** As SQL names it. */
  readonly table: string;
  /** The `path` option of a table that has a name. */
  readonly location?: string;
  readonly mode: 'append' | 'overwrite' | 'error' | 'ignore';
  readonly partitionBy: readonly string[];
  /** The names of its options. */
  readonly keys: readonly string[];
  option(name: string): string | undefined;
}

export type Pairs = readonly (readonly [string, string])[];

/** What follows the table's name in CREATE TABLE. */
export function tableClauses(
  { partitionBy, location }: Write,
  format: string,
  properties: Pairs = [],
): string {
  const partitions =
    partitionBy.length > 0 ? ` PARTITIONED BY (${partitionBy.map(quoteName).join(', ')})` : '';
  return `USING ${format}${partitions}${location === undefined ? '' : ` LOCATION ${quoteString(location)}`}${propertyList(properties)}`;
}

/** Without columns, the table takes those of its first write. */
export function createTable({ frame, table, mode }: Write, clauses: string, properties: Pairs = []): void {
  const { script, facts } = frame;
  const key = script.key(table);
  if (script.tables.has(key) && mode !== 'error') return;
  const mustBeNew = !script.isFirstLoad && (mode === 'error' || script.expectsNoTable);
  // Without AS SELECT, CREATE TABLE would attach a table that is already at the path, where Spark fails.
  const columns = script.isFirstLoad || mustBeNew ? `\nAS SELECT * FROM ${frame.source()} LIMIT 0` : '';
  script.emit(`CREATE TABLE ${mustBeNew ? '' : 'IF NOT EXISTS '}${table} ${clauses}${columns}`);
  const typed = typedSchema(facts.columns);
  if (typed) script.schemas[table] = schemaText(typed);
  script.tables.set(key, { columns: facts.columns, properties: new Map(properties) });
}

export function insertRows(frame: Frame, head: string, settings: Pairs): void {
  const { script, facts } = frame;
  if (script.isFirstLoad)
    return script.note(
      'This write runs only while the table does not exist. The SQL makes the table empty, and is for later runs.',
    );
  script.emit(block([...settings.map(([key, value]) => setting(key, value)), `${head}\n${frame.sql()}`]), {
    pins: facts.pins,
  });
}
