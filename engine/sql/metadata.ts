import { textMetadata } from '../core/fields.ts';
import { defaultOf, identityRule } from '../core/supplied-values.ts';
import { type DataType, type Field, typeName } from '../core/types.ts';
import { quoteName, quoteString } from './syntax/names.ts';

/** The keys under which Spark and Delta keep parts of a column's definition. */
export const GENERATED = 'delta.generationExpression';
export const BOUNDED_TEXT = '__CHAR_VARCHAR_TYPE_STRING';

/** The n of a CHAR(n) column, whose values are padded with spaces. */
export function charWidth(column: Field): number | undefined {
  const [, width] = /^char\((\d+)\)$/.exec(textMetadata(column, BOUNDED_TEXT) ?? '') ?? [];
  return width === undefined ? undefined : Number(width);
}

export function withCharWidth(column: Field, width: number | undefined): Field {
  return width === undefined ? column : { ...column, metadata: { [BOUNDED_TEXT]: `char(${width})` } };
}

/** A column as CREATE TABLE would define it. */
export function columnText(column: Field): string {
  const [comment, generated, bounded] = ['comment', GENERATED, BOUNDED_TEXT].map((key) =>
    textMetadata(column, key),
  );
  const [identity, fallback] = [identityRule(column), defaultOf(column)];
  const words = [
    quoteName(column.name),
    column.type.kind === 'string' && bounded ? bounded.toUpperCase() : typeText(column.type),
    !column.nullable && 'NOT NULL',
    generated !== undefined && `GENERATED ALWAYS AS (${generated})`,
    identity &&
      `GENERATED ${identity.allowsValues ? 'BY DEFAULT' : 'ALWAYS'} AS IDENTITY (START WITH ${identity.start} INCREMENT BY ${identity.step})`,
    fallback !== undefined && `DEFAULT ${fallback}`,
    comment !== undefined && `COMMENT ${quoteString(comment)}`,
  ];
  return words.filter(Boolean).join(' ');
}

/** Unlike `typeName`, it can be parsed back whatever the fields are called. */
export function typeText(type: DataType): string {
  if (type.kind === 'array') return `ARRAY<${typeText(type.element)}>`;
  if (type.kind === 'map') return `MAP<${typeText(type.key)}, ${typeText(type.value)}>`;
  return type.kind === 'struct'
    ? `STRUCT<${type.fields.map(columnText).join(', ')}>`
    : typeName(type).toUpperCase();
}
