import { unsupported } from '../../../core/errors.ts';
import { type DataType, type Field, isIntegral, type Schema } from '../../../core/types.ts';
import { allFields, TYPE_CHANGES } from './fields.ts';
import { parseType } from './schema-json.ts';

/** `fieldPath` leads into arrays and maps: `element`, `value.key`. */
export interface TypeChange {
  readonly fromType: string;
  readonly toType: string;
  readonly fieldPath?: string;
}

const INTEGERS = ['byte', 'short', 'integer', 'long'];

/** The changes that Delta's type widening allows without rewriting files. */
export function isWidening(from: DataType, to: DataType): boolean {
  if (isIntegral(from) && isIntegral(to)) return INTEGERS.indexOf(from.kind) < INTEGERS.indexOf(to.kind);
  if (to.kind === 'double') return from.kind === 'float' || (isIntegral(from) && from.kind !== 'long');
  if (to.kind === 'timestamp_ntz') return from.kind === 'date';
  if (to.kind !== 'decimal') return false;
  const wholeDigits = to.precision - to.scale;
  if (from.kind === 'decimal') return to.scale >= from.scale && wholeDigits >= from.precision - from.scale;
  return isIntegral(from) && wholeDigits >= (from.kind === 'long' ? 20 : 10);
}

export function typeChangesOf(field: Field): readonly TypeChange[] {
  const changes = field.metadata?.[TYPE_CHANGES];
  return Array.isArray(changes) ? (changes as TypeChange[]) : [];
}

export function requireKnownTypeChanges(schema: Schema): void {
  for (const field of allFields(schema)) {
    for (const { fromType, toType } of typeChangesOf(field)) {
      if (isWidening(parseType(fromType, field.name), parseType(toType, field.name))) continue;
      throw unsupported(
        `Reading the column ${field.name}, whose type was changed from ${fromType} to ${toType},`,
      );
    }
  }
}
