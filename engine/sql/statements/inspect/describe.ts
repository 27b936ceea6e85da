import { textMetadata } from '../../../core/fields.ts';
import { requireField } from '../../../core/schema.ts';
import { redact, redactValue } from '../../../core/secrets.ts';
import { type Field, typeName } from '../../../core/types.ts';
import type { Relation } from '../../../duck/relation.ts';
import type { Context } from '../../../workspace/context.ts';
import { BOUNDED_TEXT } from '../../metadata.ts';
import { namedRows, queryRows } from '../../resolve.ts';
import type { DescribeDatabase, DescribeQuery, DescribeTable } from '../../syntax/tree.ts';
import { databaseName, isView, openTable, requireDatabase } from '../../tables.ts';
import { textRows } from './listing.ts';

const COLUMNS = ['col_name', 'data_type', 'comment'];
const INFO = ['info_name', 'info_value'];

function columnRow(column: Field) {
  const comment = textMetadata(column, 'comment');
  return [
    column.name,
    textMetadata(column, BOUNDED_TEXT) ?? typeName(column.type),
    comment && redact(comment),
  ];
}

export async function describeTable(
  context: Context,
  { table: name, column, extended }: DescribeTable,
): Promise<Relation> {
  const opened = isView(context, name) ? undefined : await openTable(context, name);
  const schema = opened
    ? [...opened.snapshot.metaColumns, ...opened.snapshot.schema]
    : (await namedRows(context, name)).schema;
  if (column) {
    const row = columnRow(requireField(schema, column.parts.join('.'), column.span));
    return textRows(
      INFO,
      COLUMNS.map((info, i) => [info, row[i]]),
    );
  }
  if (!opened) return textRows(COLUMNS, schema.map(columnRow));

  const { table, snapshot } = opened;
  const partitions = schema.filter((each) => snapshot.partitionBy.includes(each.name)).map(columnRow);
  const details = {
    Name: table.label,
    Type: table.entry?.managed ? 'MANAGED' : 'EXTERNAL',
    ...(table.entry?.comment !== undefined && { Comment: table.entry.comment }),
    Location: table.location,
    Provider: table.format.name,
    ...snapshot.facts,
    'Table Properties': `[${Object.entries(snapshot.properties)
      .map(([name, value]) => `${name}=${redactValue(name, value)}`)
      .join(',')}]`,
  };
  return textRows(COLUMNS, [
    ...schema.map(columnRow),
    ...(partitions.length > 0
      ? [['# Partition Information', '', ''], ['# col_name', 'data_type', 'comment'], ...partitions]
      : []),
    ...(extended
      ? [
          ['', '', ''],
          ['# Detailed Table Information', '', ''],
          ...Object.entries(details).map((pair) => [...pair, '']),
        ]
      : []),
  ]);
}

export async function describeQuery(context: Context, { query }: DescribeQuery): Promise<Relation> {
  return textRows(COLUMNS, (await queryRows(context, query)).schema.map(columnRow));
}

export function describeDatabase(context: Context, statement: DescribeDatabase): Relation {
  const {
    name,
    comment = '',
    location,
  } = requireDatabase(context, databaseName(context, statement.name), statement.name);
  return textRows(
    INFO,
    Object.entries({
      'Catalog Name': 'spark_catalog',
      'Namespace Name': name,
      Comment: comment,
      Location: location,
    }),
  );
}
