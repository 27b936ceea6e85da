import { unsupported } from '../../../core/errors.ts';
import { findField } from '../../../core/schema.ts';
import { arrayOf, type DataType, isFloating, isIntegral, STRING, typeName } from '../../../core/types.ts';
import { duckType } from '../../../duck/types.ts';
import { cast } from '../cast/cast.ts';
import { mapList, share } from '../share.ts';
import { parseTime } from '../time/parse.ts';
import { as, choose, hasPart, structValue } from '../value.ts';
import { memberNode, nodeText, validJson, withQuotedNumbers } from './document.ts';

export interface JsonOptions {
  readonly timeZone: string;
  readonly dateFormat?: string;
  readonly timestampFormat?: string;
  readonly timestampNTZFormat?: string;
  readonly ignoreNullFields?: string;
}

export function patternFor({ kind }: DataType, options: JsonOptions): string | undefined {
  return kind === 'date'
    ? options.dateFormat
    : kind === 'timestamp'
      ? options.timestampFormat
      : options.timestampNTZFormat;
}

const hasDecimal = (type: DataType) => hasPart(type, ({ kind }) => kind === 'decimal');

/** Spark's permissive mode: what does not fit is null, and so is each field of a struct whose text is not JSON. */
export function readJson(sql: string, type: DataType, options: JsonOptions): string {
  if (type.kind === 'struct' && findField(type.fields, '_corrupt_record'))
    throw unsupported('The field _corrupt_record', {
      hint: "get_json_object(json, '$') is NULL for text that is not JSON.",
    });
  return share([validJson(sql)], (json) =>
    share([json, hasDecimal(type) ? withQuotedNumbers(json) : 'NULL'], (node, exact) => {
      if (type.kind === 'struct')
        return choose(String.raw`regexp_matches(${sql}, '\S')`, readFields(node, exact, type, options));
      const value = read(node, exact, type, options);
      if (type.kind !== 'array' || type.element.kind !== 'struct') return value;
      return choose(
        `json_type(${node}) = 'OBJECT'`,
        `[${readFields(node, exact, type.element, options)}]`,
        value,
      );
    }),
  );
}

function readFields(node: string, exact: string, type: DataType, options: JsonOptions): string {
  const fields = type.kind === 'struct' ? type.fields : [];
  return structValue(
    fields.map((f) => [
      f.name,
      { type: f.type, sql: read(memberNode(node, f.name), memberNode(exact, f.name), f.type, options) },
    ]),
  ).sql;
}

/** `exact` is the same node with its numbers quoted, which only decimals read. */
function read(givenNode: string, givenExact: string, type: DataType, options: JsonOptions): string {
  return share([givenNode, hasDecimal(type) ? givenExact : 'NULL'], (node, exact) => {
    const is = (...kinds: string[]) =>
      `json_type(${node}) IN (${kinds.map((kind) => `'${kind}'`).join(', ')})`;
    const written = `json_extract_string(${node}, '$')`;
    const converted = (sql: string) =>
      cast({ sql, type: STRING }, type, { timeZone: options.timeZone, isTry: true }).sql;
    if (isIntegral(type)) return choose(is('BIGINT', 'UBIGINT'), `TRY_CAST(${written} AS ${duckType(type)})`);
    if (isFloating(type))
      return choose(
        `${is('BIGINT', 'UBIGINT', 'DOUBLE')} OR ${written} IN ('NaN', 'Infinity', '-Infinity', '+Infinity', 'INF', '+INF', '-INF')`,
        converted(written),
      );
    switch (type.kind) {
      case 'string':
        return nodeText(node);
      case 'boolean':
        return choose(is('BOOLEAN'), as(written, type));
      case 'decimal':
        return converted(`replace(json_extract_string(${exact}, '$'), ',', '')`);
      case 'binary':
        return choose(is('VARCHAR'), `try(from_base64(${written}))`);
      case 'date':
      case 'timestamp':
      case 'timestamp_ntz': {
        const pattern = patternFor(type, options);
        const local = type.kind === 'date' ? ({ kind: 'timestamp_ntz' } as const) : type;
        const time = pattern
          ? as(parseTime(written, pattern, local, options.timeZone), type)
          : converted(written);
        const seconds = choose(
          is('BIGINT', 'UBIGINT'),
          `try(make_timestamptz(CAST(${written} AS BIGINT) * 1000000))`,
        );
        return choose(is('VARCHAR'), time, type.kind === 'timestamp' ? seconds : undefined);
      }
      case 'struct':
        return choose(is('OBJECT'), readFields(node, exact, type, options));
      case 'array':
        return choose(is('ARRAY'), readAll(node, exact, '$[*]', type.element, options));
      case 'map':
        if (type.key.kind !== 'string') break;
        return choose(
          is('OBJECT'),
          `map(json_keys(${node}), ${readAll(node, exact, '$.*', type.value, options)})`,
        );
    }
    throw unsupported(`Reading ${typeName(type)} from JSON`);
  });
}

/** A node's children. One that does not fit makes the whole list null. */
function readAll(node: string, exact: string, path: string, type: DataType, options: JsonOptions): string {
  return share([`json_extract(${node}, '${path}')`, `json_extract(${exact}, '${path}')`], (nodes, exacts) =>
    share(
      [mapList(nodes, (item, at) => read(item, `list_extract(${exacts}, ${at})`, type, options))],
      (items) => {
        const given = `list_count(${mapList(nodes, (item) => `nullif(json_type(${item}), 'NULL')`)})`;
        return choose(`list_count(${items}) = ${given}`, as(items, arrayOf(type)));
      },
    ),
  );
}
