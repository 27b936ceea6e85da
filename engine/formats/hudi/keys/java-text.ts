import { HeadpondError } from '../../../core/errors.ts';
import { isFloating, isNested, typeName } from '../../../core/types.ts';
import type { Value } from '../columns.ts';

/** SQL for the text that Hudi's key generators make of a value. */
export function javaText({ name, sql, type }: Value): string {
  if (isNested(type) || type.kind === 'binary') {
    throw new HeadpondError(
      'unsupported',
      `${name} is of type ${typeName(type)}, which Hudi cannot use in a key or partition.`,
    );
  }
  if (type.kind === 'string') return sql;
  if (type.kind === 'timestamp' || type.kind === 'timestamp_ntz') return `CAST(epoch_us(${sql}) AS VARCHAR)`;
  if (type.kind === 'decimal') return `regexp_replace(CAST(${sql} AS VARCHAR), '^(-?)\\.', '\\10.')`;
  return isFloating(type) ? floatText(sql) : `CAST(${sql} AS VARCHAR)`;
}

/** Java switches to scientific notation sooner than DuckDB does. */
function floatText(sql: string): string {
  const plain = `CAST(${sql} AS VARCHAR)`;
  const digits = `trim(regexp_replace(${plain}, 'e.*|[-.]', '', 'g'), '0')`;
  const exponent = `CAST(floor(log10(abs(CAST(${plain} AS DOUBLE)))) AS INTEGER)`;
  return `CASE WHEN isnan(${sql}) THEN 'NaN' WHEN isinf(${sql}) THEN replace(${plain}, 'inf', 'Infinity')
    WHEN ${sql} = 0 OR (abs(${sql}) >= 0.001 AND abs(${sql}) < 1e7) THEN ${plain}
    ELSE if(${sql} < 0, '-', '') || ${digits}[1] || '.' || coalesce(nullif(${digits}[2:], ''), '0') || 'E' || ${exponent} END`;
}
