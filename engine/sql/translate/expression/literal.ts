import { blob, text } from '../../../duck/quote.ts';
import type { IntervalLiteral, Literal } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import type { Context } from '../context.ts';
import { intervalFamily, intervalFrom, intervalOf } from '../time/intervals.ts';
import { as, intValue, nullOf, textValue, type Value } from '../value.ts';

export function literalValue({ type, text: literal }: Literal, { timeZone }: Context): Value {
  switch (type.kind) {
    case 'void':
      return nullOf(type);
    case 'string':
      return textValue(literal);
    case 'integer':
      return intValue(Number(literal));
    case 'boolean':
      return { sql: literal === 'true' ? 'true' : 'false', type, literal };
    case 'binary':
      return { sql: blob(Buffer.from(literal.length % 2 === 0 ? literal : `0${literal}`, 'hex')), type };
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz':
      return cast(textValue(literal), type, { timeZone });
    default:
      if (type.kind === 'decimal' && /e/i.test(literal)) return cast(textValue(literal), type, { timeZone });
      return { sql: as(text(literal), type), type, literal };
  }
}

export function intervalValue({ units, months, microseconds }: IntervalLiteral): Value {
  const type = intervalOf(...units);
  return intervalFrom(String(intervalFamily(type) === 'months' ? months : microseconds), type);
}
