import { type DataType, isFloating } from '../../core/types.ts';
import { text } from '../../duck/quote.ts';
import { duckType } from '../../duck/types.ts';
import { shown } from '../../merge/reasons.ts';
import { asText } from '../../results/as-text.ts';

/* A part of a key comes back from the app as text: as a verdict names it, or as a grid shows it. */

/** SQL for the value that the text stands for, or null. It may be rounded, so only `isKeyPart` decides. */
export function keyPart(type: DataType, value: string): string {
  const [, hex] = (type.kind === 'binary' && /^0x((?:[\da-f]{2})+)$/i.exec(value)) || [];
  return hex ? `from_hex(${text(hex)})` : `TRY_CAST(${text(value)} AS ${duckType(type)})`;
}

export function isKeyPart(sql: string, type: DataType, value: string): string {
  const asInGrid =
    isFloating(type) || type.kind === 'binary'
      ? `${sql} = ${keyPart(type, value)}`
      : `${asText(sql, type, 'shown')} = ${text(value)}`;
  return `(${shown(sql, type)} = ${text(value)} OR ${asInGrid})`;
}
