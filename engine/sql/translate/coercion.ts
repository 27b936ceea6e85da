/** Spark's ANSI rules for where one type may stand for another. */
import { sameName } from '../../core/schema.ts';
import {
  arrayOf,
  type DataType,
  decimalOf,
  type DecimalType,
  DOUBLE,
  field,
  isFloating,
  isIntegral,
  isNested,
  isNumeric,
  LONG,
  mapOf,
  sameType,
  structOf,
  typeName,
  VOID,
} from '../../core/types.ts';
import { intervalFamily } from '../../duck/interval.ts';
import { widerInterval } from './time/intervals.ts';
import { invalid, zip } from './value.ts';

export const MAX_PRECISION = 38;

const INTEGRAL_DIGITS: Record<string, number> = { byte: 3, short: 5, integer: 10, long: 20 };
const DATETIMES = ['date', 'timestamp_ntz', 'timestamp'];

export function isDatetime({ kind }: DataType): boolean {
  return DATETIMES.includes(kind);
}

/** The decimal that holds every value of a decimal or integral type. */
export function asDecimal(type: DataType): DecimalType {
  return type.kind === 'decimal' ? type : decimalOf(INTEGRAL_DIGITS[type.kind] ?? 1, 0);
}

/** The type that both widen to, as in UNION. */
export function widerType(a: DataType, b: DataType): DataType | undefined {
  if (sameType(a, b) || b.kind === 'void') return a;
  if (a.kind === 'void') return b;
  if (isNumeric(a) && isNumeric(b)) return widerNumber(a, b);
  if (isDatetime(a) && isDatetime(b)) return DATETIMES.indexOf(a.kind) > DATETIMES.indexOf(b.kind) ? a : b;
  if (a.kind === 'interval' && b.kind === 'interval') return widerInterval(a, b);
  if (a.kind === 'string') return promoteText(b);
  if (b.kind === 'string') return promoteText(a);
  if (a.kind === 'array' && b.kind === 'array') {
    const element = widerType(a.element, b.element);
    return element && arrayOf(element);
  }
  if (a.kind === 'map' && b.kind === 'map') {
    const [key, value] = [widerType(a.key, b.key), widerType(a.value, b.value)];
    // A key must not turn into null on the way.
    const keysAreSafe =
      (a.key.kind === 'string') === (b.key.kind === 'string') || [a, b].some((m) => m.key.kind === 'void');
    return key && value && keysAreSafe ? mapOf(key, value) : undefined;
  }
  if (a.kind !== 'struct' || b.kind !== 'struct' || a.fields.length !== b.fields.length) return undefined;
  const fields = zip(a.fields, b.fields).flatMap(([left, right]) => {
    const type = sameName(left.name, right.name) ? widerType(left.type, right.type) : undefined;
    return type ? [field(left.name, type)] : [];
  });
  return fields.length === a.fields.length ? structOf(fields) : undefined;
}

function widerNumber(a: DataType, b: DataType): DataType {
  if (isFloating(a) || isFloating(b)) return DOUBLE;
  const [left, right] = [asDecimal(a), asDecimal(b)];
  if (isIntegral(a) && isIntegral(b)) return left.precision > right.precision ? a : b;
  const whole = Math.max(left.precision - left.scale, right.precision - right.scale);
  const scale = Math.min(Math.max(left.scale, right.scale), MAX_PRECISION - whole);
  return decimalOf(whole + scale, scale);
}

function promoteText(other: DataType): DataType | undefined {
  if (isNumeric(other)) return isIntegral(other) ? LONG : DOUBLE;
  return isNested(other) || other.kind === 'interval' ? undefined : other;
}

/** `what` names the values, as the subject of a sentence. */
export function commonType(types: readonly DataType[], what: string): DataType {
  return types.reduce((done, type) => {
    const wider = widerType(done, type);
    if (wider) return wider;
    throw invalid(
      `${what} have no common type: ${typeName(done)} and ${typeName(type)}.`,
      'Cast one to the type of the other.',
    );
  }, VOID);
}

/** Whether `test` holds for each pair of parts of two nested types. Undefined unless they are of one kind. */
export function everyPart(
  from: DataType,
  to: DataType,
  test: (from: DataType, to: DataType) => boolean,
): boolean | undefined {
  if (from.kind === 'array' && to.kind === 'array') return test(from.element, to.element);
  if (from.kind === 'map' && to.kind === 'map') return test(from.key, to.key) && test(from.value, to.value);
  if (from.kind !== 'struct' || to.kind !== 'struct') return undefined;
  return (
    from.fields.length === to.fields.length &&
    zip(from.fields, to.fields).every(([a, b]) => test(a.type, b.type))
  );
}

/** Whether a value may be stored in a column, or passed to a parameter, with no CAST. */
export function canAssign(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || sameType(from, to)) return true;
  if (to.kind === 'string') return !isNested(from);
  if (from.kind === 'interval') return intervalFamily(from) === intervalFamily(to);
  return (
    everyPart(from, to, canAssign) ??
    ((isNumeric(from) && isNumeric(to)) || (isDatetime(from) && isDatetime(to)))
  );
}

/** Equal but for the names of fields. */
export function sameShape(a: DataType, b: DataType): boolean {
  return everyPart(a, b, sameShape) ?? sameType(a, b);
}
