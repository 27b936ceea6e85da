import {
  type EventTable,
  isOperationName,
  operationOf,
  quoteName,
  quotePath,
  quoteString,
} from '../../../engine/browser.ts';

/** Events that a rule can read. */
export interface Source extends EventTable {
  readonly name: readonly string[];
  /** Where the cell knows it. */
  readonly key?: readonly string[];
  readonly sequence?: string;
}

/** A first rule for some events, which goes by the look of their columns. */
export function guessRule(
  { name: view, columns, batches, key: known, sequence }: Source,
  table: string,
): string {
  const op = columns.findIndex(({ name }) => isOperationName(name));
  const data = columns.filter((_, i) => i !== op);
  const key = known ?? [data[0]?.name ?? 'id'];
  const others = data.filter(({ name }) => !key.includes(name));
  const time =
    others.find(({ type }) => /^(timestamp|date)/i.test(type)) ??
    others.find(({ name }) => /seq|lsn|version|ts|time/i.test(name));
  const deletes = batches.flat().find((row) => operationOf(row[op]) === 'delete')?.[op] ?? 'delete';
  const opName = columns[op] && quoteName(columns[op].name);
  return [
    `APPLY CHANGES INTO ${quoteName(table)} USING hudi`,
    `FROM ${quotePath(view)} KEYS (${key.map(quoteName).join(', ')})`,
    opName && `APPLY AS DELETE WHEN ${opName} = ${quoteString(deletes)}`,
    `SEQUENCE BY ${sequence ?? (time ? quoteName(time.name) : '_position')}`,
    opName && `COLUMNS * EXCEPT (${opName})`,
  ]
    .filter(Boolean)
    .join('\n');
}
