import { quoteName, quoteString } from '../../../engine/sql/syntax/names.ts';
import type { TableKind } from '../../../engine/table/format.ts';
import { KINDS } from './kinds.ts';

export type Target = TableKind | 'view';

/** The text of the cell that imports a file and shows it. */
export function importSql(
  path: string,
  options: Record<string, string>,
  name: string,
  target: Target,
  database: string,
): string {
  const args = [
    quoteString(path),
    ...Object.entries(options).map(([key, value]) => `${key} => ${quoteString(value)}`),
  ];
  const parts = name.split('.');
  const table = (parts[0] === database ? parts.slice(-1) : parts).map(quoteName).join('.');
  const create =
    target === 'view'
      ? `CREATE OR REPLACE TEMPORARY VIEW ${table}`
      : `CREATE TABLE ${table} USING ${KINDS[target].using}`;
  return `${create} AS\nSELECT * FROM read_files(${args.join(', ')});\n\nSELECT * FROM ${table};`;
}

const OPTION = /(\w+)\s*=>?\s*(?:'([^']*)'|"([^"]*)"|([^\s,]+))/g;

/** `decimal => ',', dateFormat => 'dd.MM.yyyy'`, as the reader's hints word them. */
export function typedOptions(text: string): Record<string, string> {
  const pairs = text.matchAll(OPTION);
  return Object.fromEntries(
    [...pairs].map(([, key = '', ...values]) => [key, values.find((value) => value !== undefined) ?? '']),
  );
}

/** For text that `typedOptions` would leave unread. */
export function optionsProblem(text: string): string | undefined {
  const unread = /[^\s,]+/.exec(text.replace(OPTION, ''))?.[0];
  return unread && `${unread} is not used. Write each option as name => 'value'.`;
}
