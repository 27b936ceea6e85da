import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { findField } from '../../../core/schema.ts';
import { isIntegral, type Schema } from '../../../core/types.ts';
import { text } from '../../../duck/quote.ts';
import { fieldValue, type Value } from '../columns.ts';
import type { TableConfig } from '../config/table-config.ts';
import { javaText } from './java-text.ts';

export type KeyGenerator = 'simple' | 'complex' | 'nonpartitioned' | 'timestamp' | 'custom';

export function keyGeneratorOf(config: TableConfig): KeyGenerator {
  const found = builtInGenerator(config);
  if (!found) throw unsupported(`Writing with the Hudi key generator ${generatorName(config)}`);
  return found;
}

function generatorName({ properties }: TableConfig): string | undefined {
  return properties['hoodie.table.keygenerator.class'] ?? properties['hoodie.table.keygenerator.type'];
}

export function builtInGenerator(config: TableConfig): KeyGenerator | undefined {
  const { key, partitionBy } = config;
  const named = generatorName(config);
  if (!named) {
    if (partitionBy.length === 0) return 'nonpartitioned';
    return key.length > 1 || partitionBy.length > 1 ? 'complex' : 'simple';
  }
  const name = named.replace(/^org\.apache\.hudi\.keygen\./, '').replace(/_?Avro|KeyGenerator|Based/gi, '');
  const known = ['simple', 'complex', 'nonpartitioned', 'timestamp', 'custom'] as const;
  return known.find((kind) => kind === name.toLowerCase().replace('non_partition', 'nonpartitioned'));
}

/** The integer or text field that the record key merely spells out. Reading it spares reading the key as well. */
export function bareKeyField(config: TableConfig, schema: Schema, alias?: string): Value | undefined {
  const generator = builtInGenerator(config);
  const [name, ...others] = config.key;
  if (name === undefined || others.length > 0 || !generator || generator === 'complex') return undefined;
  if (!findField(schema, name)) return undefined;
  const part = fieldValue(schema, name, alias);
  return isIntegral(part.type) || part.type.kind === 'string' ? part : undefined;
}

/** SQL for a record key, null when it is blank. With one part, `named` gives `id:1` and not `1`. */
export function encodeKey(parts: readonly Value[], named = false): string {
  const [only] = parts;
  if (only && parts.length === 1) {
    const bare = only.type.kind === 'string' ? `nullif(${only.sql}, '')` : javaText(only);
    return named ? `${text(`${only.name}:`)} || ${bare}` : bare;
  }
  const pieces = parts.flatMap((part, i) => [
    text(`${i > 0 ? ',' : ''}${part.name}:`),
    `coalesce(${part.type.kind === 'string' ? `if(${part.sql} = '', '__empty__', ${part.sql})` : javaText(part)}, '__null__')`,
  ]);
  return `CASE WHEN NOT ${isBlankKey(parts)} THEN concat(${pieces.join(', ')}) END`;
}

/** SQL for whether these parts give no key. */
export function isBlankKey(parts: readonly Value[]): string {
  const blank = ({ sql, type }: Value) =>
    type.kind === 'string' ? `coalesce(${sql}, '') = ''` : `${sql} IS NULL`;
  return `(${parts.map(blank).join(' AND ')})`;
}

export function keyParts(config: TableConfig, schema: Schema, alias?: string): Value[] {
  return config.key.map((name) => fieldValue(schema, name, alias));
}

/** Whether Hudi's releases differ on the table's keys, so that only a stored key can tell. */
export function hasTwoEncodings(config: TableConfig): boolean {
  return config.key.length === 1 && keyGeneratorOf(config) === 'complex';
}

export function requireKeyColumns(config: TableConfig, schema: Schema): void {
  const roles = [
    ['record key', config.key],
    ['ordering field', [...config.ordering, ...config.merge.ordering]],
    ['partition column', config.partitionBy],
  ] as const;
  for (const [role, names] of roles) {
    const absent = names.find((name) => !findField(schema, name.replace(/\..*/, '')));
    if (absent === undefined) continue;
    throw new HeadpondError('invalid', `The ${role} ${absent} is not one of the table's columns.`, {
      hint: `The columns are ${schema.map(({ name }) => name).join(', ')}.`,
    });
  }
  for (const name of [...config.key, ...config.partitionBy]) javaText(fieldValue(schema, name));
}
