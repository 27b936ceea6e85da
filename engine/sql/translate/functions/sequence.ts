import { arrayOf, isIntegral, LONG, TIMESTAMP } from '../../../core/types.ts';
import { DAY, intervalFamily } from '../../../duck/interval.ts';
import { cast } from '../cast/cast.ts';
import { isDatetime } from '../coercion.ts';
import { unify } from '../expression/comparison.ts';
import { filterList, mapList } from '../share.ts';
import { addInterval } from '../time/arithmetic.ts';
import { amountOf, intervalFrom, intervalOf } from '../time/intervals.ts';
import { localOf } from '../time/zones.ts';
import { as, choose, fail, ifPresent, invalid, typed, type Value } from '../value.ts';
import { type Call, scalar } from './define.ts';

function sequence(call: Call, start: Value, stop: Value, step?: Value): Value {
  const counts = step?.type.kind !== 'interval' && !isDatetime(start.type);
  const {
    type,
    values: [first, last],
  } = unify([start, stop, ...(counts && step ? [step] : [])], 'The arguments of sequence', call.timeZone);
  if (counts ? !isIntegral(type) : !isDatetime(type) || (step && !intervalFamily(step.type)))
    throw invalid('sequence takes integers, or dates or timestamps and an interval.');
  const [a, b] = [first.sql, last.sql];
  const usual = choose(`${a} <= ${b}`, '1', '-1');
  const checked = (size: string, list: string) => {
    const error = fail`sequence cannot get from ${a} to ${b} by this step.`;
    return typed(
      ifPresent(
        [a, b, size],
        `CASE WHEN ${a} = ${b} THEN [${a}] WHEN sign(${size}) <> ${usual} THEN ${error} ELSE ${list} END`,
      ),
      arrayOf(type),
    );
  };
  if (counts)
    return checked(
      step?.sql ?? usual,
      `generate_series(${as(a, LONG)}, ${as(b, LONG)}, ${step?.sql ?? usual})`,
    );

  const by = step ?? intervalFrom(`${usual} * ${DAY}`, intervalOf('day'));
  if (intervalFamily(by.type) === 'calendar')
    throw invalid('sequence takes a year-month or a day-time interval.');
  const size = amountOf(by);
  const micros = (value: Value) => `epoch_us(${localOf(value, call.timeZone)})`;
  // A few steps too many are made, and dropped, because months and days differ in length.
  const most = `abs(${micros(last)} - ${micros(first)}) // abs(${size} * ${intervalFamily(by.type) === 'months' ? 28 * DAY : 1}) + ${DAY / 24} // abs(${size} * ${intervalFamily(by.type) === 'months' ? DAY : 1})`;
  const origin = type.kind === 'date' ? cast(first, TIMESTAMP, call) : first;
  const times = mapList(
    `generate_series(0, ${most})`,
    (n) => addInterval(origin, intervalFrom(`${size} * ${n}`, by.type), call.timeZone).sql,
  );
  const end = cast(last, origin.type, call).sql;
  const kept = filterList(times, (time) => choose(`${a} < ${b}`, `${time} <= ${end}`, `${time} >= ${end}`));
  return checked(size, cast({ sql: kept, type: arrayOf(origin.type) }, arrayOf(type), call).sql);
}

export const sequences = [
  scalar(
    'sequence(start: any, stop: any, step?: any): array',
    'The integers, dates or timestamps from start to stop.',
    sequence,
  ),
];
