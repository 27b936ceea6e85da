import { HeadpondError } from '../core/errors.ts';
import { openFormats } from '../formats/index.ts';
import { Settings } from '../sql/settings.ts';
import { sourcesOf, writesOf } from '../sql/syntax/jobs.ts';
import { parseScript } from '../sql/syntax/parse.ts';
import type { Block, QualifiedName, Statement, TableSource } from '../sql/syntax/tree.ts';
import { partsOf } from '../sql/syntax/walk.ts';
import { findFunction } from '../sql/translate/functions/table.ts';

/** Each `${name}` is read as a name of the same length, so that spans hold for the text as it is. */
export function parseOpen(sql: string): Statement[] {
  return parseScript(sql.replace(/\$\{\w+\}|\uE000\d+\uE001/g, (open) => open.replace(/\W/g, '_')));
}

export const asBlock = (statements: readonly Statement[]): Block => ({
  kind: 'block',
  statements,
  span: { start: 0, end: 0 },
});

export const keyOf = ({ parts }: QualifiedName): string => parts.join('.').toLowerCase();

export function tablesRead(statements: readonly Statement[]): TableSource[] {
  return sourcesOf(asBlock(statements)).filter((source) => source.kind === 'table');
}

export function tablesWritten(statements: readonly Statement[]): QualifiedName[] {
  return writesOf(asBlock(statements)).map(({ table }) => table);
}

export const isFunction = (name: string): boolean => findFunction(name).length > 0;

/** Why Headpond would refuse this SQL before it ran, if it would. */
export function objectionTo(sql: string): string | undefined {
  try {
    const settings = new Settings(Object.values(openFormats()).map(({ dialect }) => dialect));
    for (const node of partsOf(parseOpen(sql), 'set'))
      if (node.key !== undefined && node.value !== undefined && !sql.includes('${'))
        settings.set(node.key, node.value);
    return undefined;
  } catch (error) {
    if (error instanceof HeadpondError) return error.message;
    throw error;
  }
}
