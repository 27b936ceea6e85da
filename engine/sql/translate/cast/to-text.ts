import { unsupported } from '../../../core/errors.ts';
import { STRING } from '../../../core/types.ts';
import { intervalText } from '../../../duck/interval.ts';
import { variantJson } from '../../../duck/variant.ts';
import { mapList, share } from '../share.ts';
import { localOf } from '../time/zones.ts';
import { as, choose, fail, ifPresent, membersOf, orFail, type Value } from '../value.ts';

/** CAST(… AS STRING). */
export function toText(value: Value, timeZone: string): string {
  const { type } = value;
  const shown = (part: Value) => `coalesce(${toText(part, timeZone)}, 'null')`;
  return share([value.sql], (sql) => {
    switch (type.kind) {
      case 'string':
        return sql;
      case 'binary':
        // Spark keeps such bytes. Replacing them would make different values equal.
        return orFail(
          `try(decode(${sql}))`,
          sql,
          fail`Bytes that are not UTF-8 cannot be cast to a string. Use hex or base64, or decode with their character set.`,
        );
      case 'float':
      case 'double':
        return floatingText(sql);
      case 'decimal':
        return type.precision > type.scale ? as(sql, STRING) : `replace(${as(sql, STRING)}, '.', '0.')`;
      case 'date':
        return timeText(sql);
      case 'timestamp':
      case 'timestamp_ntz':
        return share([localOf({ sql, type }, timeZone)], timeText);
      case 'interval':
        if (!type.units) throw unsupported('A cast from a calendar interval to text');
        return intervalText(sql, type);
      case 'variant':
        return variantJson(sql);
      case 'array':
        return `('[' || ${joinEach(sql, `', '`, (item) => shown({ sql: item, type: type.element }))} || ']')`;
      case 'map': {
        const entry = (e: string) =>
          `${shown({ sql: `${e}.key`, type: type.key })} || ' -> ' || ${shown({ sql: `${e}.value`, type: type.value })}`;
        return `('{' || ${joinEach(`map_entries(${sql})`, `', '`, entry)} || '}')`;
      }
      case 'struct':
        return ifPresent(
          [sql],
          `'{' || concat_ws(', ', ${membersOf({ sql, type })
            .map(([, part]) => shown(part))
            .join(', ')}) || '}'`,
        );
      default:
        return as(sql, STRING);
    }
  });
}

/** A list's texts with a separator between them. Null items are skipped. */
export function joined(list: string, separator: string): string {
  return share([list, separator], (items, between) => {
    const glued = `list_aggregate(${mapList(items, (item) => `${between} || ${item}`)}, 'string_agg', '')`;
    return ifPresent([items, between], `coalesce(substr(${glued}, length(${between}) + 1), '')`);
  });
}

/** What `show` makes of each of a list's items, with a separator between them. */
export function joinEach(list: string, separator: string, show: (item: string) => string): string {
  return joined(mapList(list, show), separator);
}

/** Java writes a sign before a year that is negative or has five digits. */
function timeText(time: string): string {
  const plain = as(time, STRING);
  const rest = String.raw`regexp_replace(${plain}, '^\d+(-\d\d-\d\d)(?: \(BC\))?', '\1')`;
  const year = choose(`year(${time}) = 0`, `'0000'`, `printf('%+05d', year(${time}))`);
  return choose(`year(${time}) BETWEEN 1 AND 9999`, plain, `${year} || ${rest}`);
}

/** As Java prints a double or a float. DuckDB finds the same digits, and lays them out differently. */
export function floatingText(sql: string): string {
  const scientific = share([`string_split(${as(`abs(${sql})`, STRING)}, 'e')`], (parts) => {
    const significant = `ltrim(replace(${parts}[1], '.', ''), '0')`;
    const afterPoint = `length(split_part(${parts}[1], '.', 2))`;
    const power = `coalesce(CAST(${parts}[2] AS INTEGER), 0) + length(${significant}) - ${afterPoint} - 1`;
    const digits = String.raw`regexp_replace(${significant} || '0', '^(\d)(\d+?)0*$', '\1.\2')`;
    return `concat(${choose(`${sql} < 0`, `'-'`)}, ${digits}, 'E', ${power})`;
  });
  return `CASE WHEN ${sql} = 0 OR (abs(${sql}) >= 1e-3 AND abs(${sql}) < 1e7) THEN ${as(sql, STRING)}
    WHEN isfinite(${sql}) THEN ${scientific} WHEN isnan(${sql}) THEN 'NaN'
    WHEN ${sql} > 0 THEN 'Infinity' WHEN ${sql} < 0 THEN '-Infinity' END`;
}
