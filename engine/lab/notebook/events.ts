import { HeadpondError, type Span } from '../../core/errors.ts';
import { drawTable, isRule, type Line, linesOf, readRow, type Row } from './pipe-table.ts';

/**
 * The body of an events cell:
 *
 *     | op STRING | train INT |
 *     | --------- | --------- |
 *     -- batch 1
 *     | insert    | 12951     |
 */
export interface EventTable {
  readonly columns: readonly EventColumn[];
  /** In order of arrival. A batch may be empty. */
  readonly batches: readonly (readonly Row[])[];
}

export interface EventColumn {
  readonly name: string;
  /** A Spark type, as typed. */
  readonly type: string;
}

export function parseEvents(text: string): EventTable {
  const { columns, batches } = readEvents(text);
  return { columns, batches };
}

/** Also says where the header is written. */
export function readEvents(text: string): EventTable & { header: Span } {
  const [header, ...lines] = linesOf(text);
  if (!header || header.text.startsWith('--')) {
    throw new HeadpondError('syntax', 'Events start with a line of columns.', {
      hint: 'For example: | op STRING | id INT | changed_at TIMESTAMP |',
      span: header?.span,
    });
  }
  const columns = readRow(header).map((heading) => readColumn(heading, header));
  const batches: Row[][] = [];
  for (const line of lines) {
    if (/^--\s*batch\b/i.test(line.text)) batches.push([]);
    else if (!isRule(line)) {
      if (batches.length === 0) batches.push([]);
      batches.at(-1)?.push(readRow(line, columns.length));
    }
  }
  return { columns, batches, header: header.span };
}

function readColumn(heading: string | null, { span }: Line): EventColumn {
  const [, quoted, bare, type] = /^(?:`((?:[^`]|``)+)`|([^\s:`]+))[\s:]*(.*)$/s.exec(heading ?? '') ?? [];
  const name = quoted?.replaceAll('``', '`') ?? bare;
  if (name === undefined) throw new HeadpondError('syntax', 'A column has no name.', { span });
  return { name, type: type || 'STRING' };
}

export function formatEvents({ columns, batches }: EventTable): string {
  const quote = (name: string) => (/^\w+$/.test(name) ? name : `\`${name.replaceAll('`', '``')}\``);
  const header = columns.map(({ name, type }) => `${quote(name)} ${type}`);
  const { head, draw } = drawTable(header, batches.flat());
  return [...head, ...batches.flatMap((rows, i) => [`-- batch ${i + 1}`, ...rows.map(draw)])].join('\n');
}
